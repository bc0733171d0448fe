/** The log's last known head, which the config's state holds. */
import { z } from 'zod';
import type { Witness } from './anchors.ts';
import { hex256, parseJson } from './json-file.ts';

const count = z.int().min(0);
const openCall = z
  .object({
    call_id: z.string(),
    client: z.string(),
    server: z.string(),
    tool: z.string(),
    /** Denied, or gated and not approved. */
    held: z.boolean(),
  })
  .partial();

const checkpoint = z.object({
  v: z.literal(1),
  head: z.object({ seq: count, hash: hex256 }),
  position: z.object({ segment: count, offset: count }),
  openCalls: z.array(openCall),
  /** The last record that a seal or an anchor covered. */
  sealed: count,
});

/** The stored head, with what a start after a crash needs so as not to read the log before it. */
export type Checkpoint = z.infer<typeof checkpoint>;
export type OpenCall = z.infer<typeof openCall>;

export const parseCheckpoint = (text: string, log: string): Checkpoint =>
  parseJson(text, checkpoint, `The stored head of ${log} is damaged`);

export const storedWitness = ({ head }: Checkpoint): Witness => ({ ...head, source: 'the stored head' });
