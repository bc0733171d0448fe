import type { Sample, Snapshot } from '../contract/console.ts';

const MAX_SAMPLES = 600;
const DIGITS = 1e5;

const rounded = <Values extends number[]>(values: Values) =>
  values.map((value) => Math.round(value * DIGITS) / DIGITS) as Values;

/** What was measured during a move. However long that takes, it holds a bounded number of samples. */
export class Trace {
  private samples: Sample[] = [];
  private spacing = 0.02;
  private readonly began = performance.now();

  /** `pace` is how many of the cell's seconds pass in one of the clock's. */
  constructor(private readonly pace: number) {}

  note(snapshot: Snapshot): void {
    if (this.time - (this.samples.at(-1)?.time ?? -this.spacing) < this.spacing) return;
    this.samples.push(this.sampleOf(snapshot));
    if (this.samples.length < MAX_SAMPLES) return;
    this.samples = this.samples.filter((_, index) => index % 2 === 0);
    this.spacing *= 2;
  }

  end(snapshot: Snapshot): Sample[] {
    return [...this.samples, this.sampleOf(snapshot)];
  }

  private get time(): number {
    return Math.round((performance.now() - this.began) * this.pace) / 1000;
  }

  private sampleOf({ joints, width, objects, holding }: Snapshot): Sample {
    return {
      time: this.time,
      joints: rounded(joints),
      width,
      holding,
      objects: objects.map(({ position, quaternion }) => ({
        position: rounded(position),
        quaternion: rounded(quaternion),
      })),
    };
  }
}
