/** A device's tools, resources and prompts, as tables. */

import type { Prompt } from '@modelcontextprotocol/sdk/types.js';
import type { z } from 'zod';
import type { Preview } from '../../common/cell.ts';

export interface DeviceTool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  /** What clients are told of `input`, where that has a union, which some refuse. */
  listed?: z.ZodObject;
  /** Whether it only reads. */
  reads?: boolean;
  preview?(input: z.output<Input>): Promise<Preview>;
  /** `digest` names what was previewed. An `image` in the result is sent as one (a JPEG, as base64), and a `fact` beside the result. */
  run(
    input: z.output<Input>,
    call: { digest: string; client: string; signal: AbortSignal },
  ): Promise<{ image?: string; fact?: string; [field: string]: unknown }>;
}

interface DeviceResource {
  name: string;
  description: string;
  /** `id` is what stands for the `{…}` that ends a template's address. */
  read(id: string): Promise<object>;
  /** Calls `changed` until the returned function is called. */
  watch?(changed: () => void): Promise<() => void>;
}

export interface Device {
  name: string;
  /** How to begin, for the client's model. */
  instructions: string;
  tools(): Record<string, DeviceTool>;
  resources: Record<string, DeviceResource>;
  prompts?: Record<string, Omit<Prompt, 'name'> & { text(args: Record<string, string>): string }>;
  /** Called when its client has gone. */
  closed?(): void;
}

/** Infers a tool's input type from its schema. */
export const tool = <Input extends z.ZodObject>(definition: DeviceTool<Input>): DeviceTool => definition;
