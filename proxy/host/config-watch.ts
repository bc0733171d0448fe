import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { CONCEALED_FACT, HOW_TO_ACCEPT, storeAccepted } from '../config/accepted.ts';
import { type Config, parseConfig, readConfigText } from '../config/load.ts';
import { noteConfig, type StatePaths } from '../config/locate.ts';
import { readOrigin } from '../config/origin.ts';
import { stableJson } from '../contract/canonical.ts';
import type { CellProvider } from '../contract/cell.ts';
import type { ConsoleState } from '../contract/operator.ts';
import { messageOf } from '../contract/rpc.ts';
import { isConfidential } from '../guard/redact.ts';
import type { Checks } from '../policy/checks.ts';
import { scrubber } from '../policy/scrubber.ts';
import type { ConfigEdit } from '../relay/relay.ts';
import type { Database } from '../store/sqlite.ts';
import { readFact, writeFact } from '../store/state.ts';

const POLL_MS = 500;
/** Calls that follow each other this closely share one look at the file. */
const LOOK_LASTS_MS = 1;

const concealed = (text: string, { settings }: Config) => scrubber(settings, isConfidential)(text);

/** The cell's settings, if any server needs the cell. */
export const cellOf = ({ settings }: Config): unknown =>
  Object.values(settings.servers).some(({ builtin }) => builtin) ? settings.cell : undefined;

export const cellsDiffer = (a: Config, b: Config): boolean =>
  stableJson(cellOf(a) ?? null) !== stableJson(cellOf(b) ?? null) ||
  (cellOf(a) !== undefined && dirname(a.path) !== dirname(b.path));

interface Edit extends ConfigEdit {
  /** Why it cannot be accepted. */
  problem?: string;
}

export interface WatchOwner {
  paths: StatePaths;
  state: Database;
  cell: CellProvider;
  compile(edited: Config): Checks;
  onchange(): void;
}

/** Keeps the accepted config, and knows how its file differs from it. */
export class ConfigWatch {
  private current?: Edit;
  private stamp?: string;
  private lookedAt = Number.NEGATIVE_INFINITY;
  private originPath?: string;
  // Polled, because editors replace a file and so escape a watch on it.
  private readonly poll = setInterval(() => this.edit, POLL_MS).unref();

  /** `file` is another path than the accepted config's if that has been moved, or a link to it replaced. */
  constructor(
    private accepted: Config,
    private file: string,
    private readonly owner: WatchOwner,
  ) {
    this.originPath = readOrigin(owner.paths.dir)?.path;
    try {
      this.store(accepted);
    } catch {
      // A full disk must not keep the host and its Stop from starting. The log cannot be written either, so nothing runs.
    }
  }

  /** How the file differs just now. It is the same object until the file changes again. */
  get edit(): Edit | undefined {
    const now = performance.now();
    if (now - this.lookedAt < LOOK_LASTS_MS) return this.current;
    this.lookedAt = now;
    const stamp = stampOf(this.file);
    if (stamp === this.stamp) return this.current;
    this.stamp = stamp;
    const before = this.current;
    this.current = this.read();
    if (this.current !== before) this.owner.onchange();
    return this.current;
  }

  /** Watches the config in its new place, if whoever is joining has found it there. */
  followMove(): void {
    const path = readOrigin(this.owner.paths.dir)?.path;
    // A proof's host has no origin of its own.
    if (!path || !this.originPath || path === this.originPath) return;
    this.file = this.originPath = path;
    this.lookAgain();
  }

  /** The accepted config, if only its place has changed. */
  get moved(): Config | undefined {
    const config = this.edit?.checks?.config;
    return config?.text === this.accepted.text && stampOf(this.accepted.path) === undefined ? config : undefined;
  }

  view(): ConsoleState['config'] {
    const { accepted, edit } = this;
    const before = concealed(accepted.text, accepted);
    const config = edit?.checks?.config;
    // Which values of a file are secrets is known only if it parses.
    const after = config ? concealed(concealed(config.text, config), accepted) : before;
    const path = this.file === accepted.path ? undefined : this.file;
    return {
      path: accepted.path,
      digest: accepted.digest,
      text: before,
      edit: edit && { digest: config?.digest ?? '', path, before, after, problem: edit.problem },
    };
  }

  /** Takes the digest that the operator was shown. Returns the config to put in force, if it is a new one. */
  async accept(digest: string): Promise<Config | undefined> {
    const edited = () => {
      this.lookAgain();
      const config = this.edit?.checks?.config;
      return config?.digest === digest ? config : undefined;
    };
    const shown = edited();
    if (!shown && digest === this.accepted.digest) return undefined;
    const problem = shown && (await this.problemWithCell(shown));
    if (problem) throw new Error(problem);
    const config = edited();
    if (!config) throw new Error('The file has changed again. Review the new edit.');
    this.store(config);
    this.accepted = config;
    noteConfig(config.path);
    this.lookAgain();
    return config;
  }

  /** Writes the accepted config to the state folder again. */
  restore(): void {
    storeAccepted(this.owner.paths, this.accepted);
  }

  close(): void {
    clearInterval(this.poll);
  }

  private lookAgain(): void {
    this.lookedAt = Number.NEGATIVE_INFINITY;
    this.stamp = 'unknown';
    void this.edit;
  }

  private store(config: Config): void {
    const { paths, state } = this.owner;
    storeAccepted(paths, config);
    const text = concealed(config.text, config);
    if (readFact(state, CONCEALED_FACT) !== text) writeFact(state, CONCEALED_FACT, text);
  }

  private read(): Edit | undefined {
    const { accepted, file, owner, current } = this;
    try {
      const text = readConfigText(file);
      const isIt = (config?: Config) => config?.text === text && config.path === file;
      if (isIt(accepted)) return undefined;
      if (isIt(current?.checks?.config)) return current;
      const config = parseConfig(file, text, owner.cell.settings);
      const note = `${file} has an edit that is not in force, and until it is a call must pass both versions. ${HOW_TO_ACCEPT}`;
      const edit: Edit = { checks: owner.compile(config), holdsMotion: cellsDiffer(accepted, config), note };
      void this.problemWithCell(config).then((problem) => {
        edit.problem = problem;
        if (problem) owner.onchange();
      });
      return edit;
    } catch (error) {
      const note = `${file} is missing or has a mistake, which \`interlock check\` names. Once it is mended, ${HOW_TO_ACCEPT.replace('An', 'an')}`;
      // It may hold a new keep-out zone, which its author expects to apply.
      return { holdsMotion: true, note, problem: concealed(messageOf(error), accepted) };
    }
  }

  private async problemWithCell(config: Config): Promise<string | undefined> {
    const settings = cellOf(config);
    if (!settings || config.text === this.accepted.text || !cellsDiffer(this.accepted, config)) return undefined;
    const problems = await this.owner.cell.inspect(settings, dirname(config.path)).catch((error) => [messageOf(error)]);
    return problems.length ? concealed(problems.join('\n'), config) : undefined;
  }
}

function stampOf(path: string): string | undefined {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    return file && `${file.ino} ${file.size} ${file.ctimeMs}`;
  } catch {
    return undefined;
  }
}
