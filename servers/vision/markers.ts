/** The marker, by OpenCV: its pattern, its corners in a picture, and its pose. Only the calibration's thread loads this. */
import { createRequire } from 'node:module';
import { Matrix4, Vector3 } from 'three';
import { BOARD } from '../contract/calibration.ts';
import { type Corner, cornerAt, type Lens, turnBy } from './calibration-model.ts';

/** Fewer corners than this may all lie on one line. */
const MIN_CORNERS = 6;
/** A picture that is narrower than this is doubled, since a code's cells are then only a few pixels wide. */
const SMALL = 1000;

interface Owned {
  delete(): void;
}

interface Mat extends Owned {
  data: Uint8Array;
  data32S: Int32Array;
  data32F: Float32Array;
  data64F: Float64Array;
}

/** The package's own types lack the ArUco classes. */
type OpenCv = Record<
  'CV_8UC3' | 'CV_64F' | 'COLOR_RGB2GRAY' | 'INTER_LINEAR' | 'DICT_4X4_50' | 'SOLVEPNP_SQPNP',
  number
> & {
  Mat: new (...shape: number[]) => Mat;
  Size: new (width: number, height: number) => object;
  matFromArray(rows: number, columns: number, type: number, values: number[]): Mat;
  cvtColor(from: Mat, to: Mat, code: number): void;
  resize(from: Mat, to: Mat, size: object, x: number, y: number, interpolation: number): void;
  solvePnP(...given: [Mat, Mat, Mat, Mat, Mat, Mat, boolean, number]): boolean;
  getPredefinedDictionary(name: number): object;
  aruco_CharucoBoard: new (
    ...given: [size: object, square: number, code: number, dictionary: object, ids: Mat]
  ) => { generateImage(size: object, to: Mat, margin: number, border: number): void };
  aruco_CharucoParameters: new () => { tryRefineMarkers: boolean };
  aruco_DetectorParameters: new () => object;
  aruco_RefineParameters: new (distance: number, correction: number, allOrders: boolean) => object;
  aruco_CharucoDetector: new (...given: object[]) => { detectBoard(picture: Mat, corners: Mat, ids: Mat): void };
};

export interface MarkerPicture {
  width: number;
  height: number;
  rgb: Uint8Array;
}

export class Markers {
  private readonly board;
  private readonly detector;

  /** Its WASM is inside its script, which is left out of our bundles. */
  static load = async (): Promise<Markers> => new Markers(await createRequire(import.meta.url)('@techstark/opencv-js'));

  private constructor(private readonly cv: OpenCv) {
    const dictionary = cv.getPredefinedDictionary(cv.DICT_4X4_50);
    const size = new cv.Size(BOARD.squares, BOARD.squares);
    // A code is six cells wide, with its border.
    this.board = new cv.aruco_CharucoBoard(size, BOARD.cells, 6, dictionary, new cv.Mat());
    this.detector = new cv.aruco_CharucoDetector(
      this.board,
      Object.assign(new cv.aruco_CharucoParameters(), { tryRefineMarkers: true }),
      new cv.aruco_DetectorParameters(),
      new cv.aruco_RefineParameters(10, 3, true),
    );
  }

  rows(): string[] {
    const side = BOARD.squares * BOARD.cells + 2 * BOARD.margin;
    return this.using([new this.cv.Mat()], (image) => {
      this.board.generateImage(new this.cv.Size(side, side), image, BOARD.margin, 1);
      const cells = Array.from(image.data, (value) => (value ? '.' : '#'));
      return Array.from({ length: side }, (_, row) => cells.slice(row * side, (row + 1) * side).join(''));
    });
  }

  /** None, unless enough are seen to give a pose. */
  find({ width, height, rgb }: MarkerPicture): Corner[] {
    const { cv } = this;
    const zoom = width < SMALL ? 2 : 1;
    const mats = [new cv.Mat(height, width, cv.CV_8UC3), new cv.Mat(), new cv.Mat(), new cv.Mat()] as const;
    const corners = this.using(mats, (colour, grey, pixels, ids) => {
      colour.data.set(rgb);
      cv.cvtColor(colour, grey, cv.COLOR_RGB2GRAY);
      cv.resize(grey, grey, new cv.Size(zoom * width, zoom * height), 0, 0, cv.INTER_LINEAR);
      this.detector.detectBoard(grey, pixels, ids);
      const unzoomed = (at: number) => ((pixels.data32F[at] as number) + 0.5) / zoom - 0.5;
      return Array.from(ids.data32S, (id, i): Corner => ({ id, pixel: [unzoomed(2 * i), unzoomed(2 * i + 1)] }));
    });
    return corners.length < MIN_CORNERS ? [] : corners;
  }

  /** The marker in the camera's frame, if the lens had no distortion. */
  poseOf(corners: Corner[], square: number, { fx, fy, cx, cy }: Lens): Matrix4 {
    const { cv } = this;
    const matrix = (rows: number[][]) => cv.matFromArray(rows.length, rows[0]?.length ?? 0, cv.CV_64F, rows.flat());
    const mats = [
      matrix(corners.map(({ id }) => cornerAt(id, square).toArray())),
      matrix(corners.map(({ pixel }) => pixel)),
      cv.matFromArray(3, 3, cv.CV_64F, [fx, 0, cx, 0, fy, cy, 0, 0, 1]),
      new cv.Mat(),
      new cv.Mat(),
      new cv.Mat(),
    ] as const;
    return this.using(mats, (points, pixels, lens, distortion, turn, shift) => {
      if (!cv.solvePnP(points, pixels, lens, distortion, turn, shift, false, cv.SOLVEPNP_SQPNP))
        throw new Error("The marker's corners give no pose.");
      return new Matrix4()
        .makeRotationFromQuaternion(turnBy(new Vector3().fromArray(turn.data64F)))
        .setPosition(new Vector3().fromArray(shift.data64F));
    });
  }

  /** WASM's memory is not collected. */
  private using<const Mats extends readonly Mat[], Result>(mats: Mats, work: (...mats: Mats) => Result): Result {
    try {
      return work(...mats);
    } finally {
      for (const mat of mats) mat.delete();
    }
  }
}
