/** How a config's file, or a file of its cell's model, differs from what was accepted. */
import { dirname } from 'node:path';
import { digestOf, type Source, SourceWatch } from '../../common/sources.ts';
import { type AcceptedConfig, wholeDigest } from '../config/accepted.ts';
import type { Config } from '../config/load.ts';
import { stableJson } from '../contract/canonical.ts';
import type { CellProvider } from '../contract/cell.ts';
import type { ConsoleState, FileChange } from '../contract/operator.ts';
import { messageOf } from '../contract/rpc.ts';
import { isConfidential } from '../guard/redact.ts';
import { scrubber } from '../policy/scrubber.ts';
import type { ConfigEdit } from '../relay/relay.ts';

export const concealed = (text: string, { settings }: Config): string => scrubber(settings, isConfidential)(text);

/** The cell's settings, if any server needs the cell. */
export const cellOf = ({ settings }: Config): unknown =>
  Object.values(settings.servers).some(({ builtin }) => builtin) ? settings.cell : undefined;

export const cellsDiffer = (a: Config, b: Config): boolean =>
  stableJson(cellOf(a) ?? null) !== stableJson(cellOf(b) ?? null) ||
  (cellOf(a) !== undefined && dirname(a.path) !== dirname(b.path));

export function namesFiles(config: Config, cell: CellProvider): boolean {
  const settings = cellOf(config);
  return settings !== undefined && cell.namesFiles(settings);
}

/** Loads a config's cell on a thread of its own. Never rejects. */
export async function inspect(config: Config, cell: CellProvider): Promise<{ problem?: string; sources: Source[] }> {
  const settings = cellOf(config);
  if (!settings) return { sources: [] };
  const { problem, sources } = await cell
    .inspect(settings, dirname(config.path))
    .catch((error) => ({ problem: messageOf(error), sources: [] }));
  return { sources, problem: problem && concealed(problem, config) };
}

/** The config with the files of its model, as they stand. */
export const withFiles = async (config: Config, cell: CellProvider): Promise<AcceptedConfig> => ({
  ...config,
  sources: namesFiles(config, cell) ? (await inspect(config, cell)).sources : [],
});

export interface Edit extends ConfigEdit {
  /** What accepting it puts in force. It has no `sources` while they are being read. A file with a mistake has none. */
  config?: AcceptedConfig;
  /** Why it cannot be accepted. */
  problem?: string;
  /** Settles when `problem` and `sources` are known. */
  inspected?: Promise<void>;
  /** Over the files that it was inspected with. */
  watch?: SourceWatch;
}

export async function inspectEdit(edit: Edit, config: Config, cell: CellProvider): Promise<void> {
  const { problem, sources } = await inspect(config, cell);
  Object.assign(edit, { problem, config: { ...config, sources }, watch: new SourceWatch(sources) });
}

function changesBetween(before: Source[], after: Source[]): FileChange[] {
  const isKept = (source: Source, others: Source[]) => others.some((other) => digestOf([other]) === digestOf([source]));
  const gone = before.filter((source) => source.sha256 && !isKept(source, after));
  const come = after.filter((source) => source.sha256 && !isKept(source, before));
  return [...new Set([...come, ...gone].map(({ path }) => path))].map((path) => {
    const [was, is] = [gone, come].map((sources) => sources.find((source) => source.path === path));
    const isText = [was, is].every((source) => !source || source.text !== undefined);
    const change = was && is ? 'changed' : is ? 'new' : 'no longer used';
    return { path, change, ...(isText && is && { before: was?.text ?? '', after: is.text }) };
  });
}

export function viewOf(accepted: AcceptedConfig, file: string, edit: Edit | undefined): ConsoleState['config'] {
  const before = concealed(accepted.text, accepted);
  const config = edit?.config;
  return {
    path: accepted.path,
    digest: wholeDigest(accepted),
    text: before,
    edit: edit && {
      digest: config?.sources ? wholeDigest(config) : '',
      path: file === accepted.path ? undefined : file,
      before,
      // Which values of a file are secrets is known only if it parses.
      after: config ? concealed(concealed(config.text, config), accepted) : before,
      changesText: config !== undefined && config.text !== accepted.text,
      files: config?.sources ? changesBetween(accepted.sources ?? [], config.sources) : [],
      problem: edit.problem,
    },
  };
}
