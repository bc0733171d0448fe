import { attempt } from '../../common/latch.ts';
import { type Source, SourceWatch, stampOf } from '../../common/sources.ts';
import { type AcceptedConfig, CONCEALED_FACT, HOW_TO_ACCEPT, storeAccepted, wholeDigest } from '../config/accepted.ts';
import { type Config, parseConfig, readConfigText } from '../config/load.ts';
import { noteConfig, type StatePaths } from '../config/locate.ts';
import { readOrigin } from '../config/origin.ts';
import type { CellProvider } from '../contract/cell.ts';
import type { ConsoleState } from '../contract/operator.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Checks } from '../policy/checks.ts';
import type { Database } from '../store/sqlite.ts';
import { readFact, writeFact } from '../store/state.ts';
import { cellsDiffer, concealed, type Edit, inspectEdit, namesFiles, viewOf } from './config-edit.ts';

const POLL_MS = 500;
/** Calls that follow each other this closely share one look at the file. */
const LOOK_LASTS_MS = 1;

export interface WatchOwner {
  paths: StatePaths;
  state: Database;
  cell: CellProvider;
  compile(edited: Config): Checks;
  onchange(): void;
}

/** Keeps the accepted config, and knows how its file and its model's files differ from it. */
export class ConfigWatch {
  private current?: Edit;
  private stamp?: string;
  private lookedAt = Number.NEGATIVE_INFINITY;
  private originPath?: string;
  private sources = new SourceWatch([]);
  /** The model's files that differed at the last poll. The cell looks for itself before each move. */
  private changed: Source[] = [];
  // Polled, because editors replace a file and so escape a watch on it.
  private readonly poll = setInterval(() => this.lookAtAll(), POLL_MS).unref();

  /** `file` is another path than the accepted config's if that has been moved, or a link to it replaced. */
  constructor(
    public accepted: AcceptedConfig,
    private file: string,
    private readonly owner: WatchOwner,
  ) {
    this.originPath = readOrigin(owner.paths.dir)?.path;
    // A full disk must not keep the host and its Stop from starting. The log cannot be written either, so nothing runs.
    attempt(() => this.store(accepted));
    this.hold(accepted);
  }

  /** How the files differ just now. It is the same object until they change again. */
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

  /** The edit, once all is known about it. */
  async settled(): Promise<Edit | undefined> {
    for (;;) {
      const edit = this.lookAtAll();
      await edit?.inspected;
      if (edit === this.lookAtAll()) return edit;
    }
  }

  /** Watches the config in its new place, if whoever is joining has found it there. */
  followMove(): void {
    const path = readOrigin(this.owner.paths.dir)?.path;
    // A proof's host has no origin of its own.
    if (!path || !this.originPath || path === this.originPath) return;
    this.file = this.originPath = path;
    this.lookAgain();
  }

  /** The digest of the edit, if only the place of the config or of its model's files has changed. */
  async moved(): Promise<string | undefined> {
    const { accepted, edit } = this;
    const isElsewhere = this.file === accepted.path || stampOf(accepted.path) === undefined;
    if (edit?.config?.text !== accepted.text || !isElsewhere) return undefined;
    const config = (await this.settled())?.config;
    return config && wholeDigest(config) === wholeDigest(accepted) ? wholeDigest(config) : undefined;
  }

  view(): ConsoleState['config'] {
    return viewOf(this.accepted, this.file, this.edit);
  }

  /** Takes the digest that the operator was shown. Returns the config to put in force, if it is a new one. */
  async accept(digest: string): Promise<AcceptedConfig | undefined> {
    const edit = await this.settled();
    const config = edit?.config;
    if (!config || wholeDigest(config) !== digest) {
      if (digest === wholeDigest(this.accepted)) return undefined;
      throw new Error('The file has changed again. Review the new edit.');
    }
    // A move alone is no worse than what was in force.
    if (edit.problem && digest !== wholeDigest(this.accepted)) throw new Error(edit.problem);
    this.store(config);
    this.hold(config);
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

  private lookAtAll(): Edit | undefined {
    const changed = this.sources.changed();
    const isNews = JSON.stringify(changed) !== JSON.stringify(this.changed) || this.current?.watch?.changed().length;
    this.changed = changed;
    if (isNews && this.current) {
      this.current = undefined;
      this.owner.onchange();
    }
    if (isNews) this.stamp = 'unknown';
    this.lookedAt = Number.NEGATIVE_INFINITY;
    return this.edit;
  }

  private lookAgain(): void {
    this.stamp = 'unknown';
    this.lookAtAll();
  }

  private hold(config: AcceptedConfig): void {
    this.accepted = config;
    this.sources = new SourceWatch(config.sources ?? []);
    this.changed = this.sources.changed();
  }

  private store(config: AcceptedConfig): void {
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
      const [source] = this.changed;
      if (isIt(accepted) && !source) return undefined;
      if (isIt(current?.config)) return current;
      const config = parseConfig(file, text, owner.cell.settings);
      const holdsMotion = source !== undefined || cellsDiffer(accepted, config);
      const edit: Edit = isIt(accepted)
        ? { holdsMotion, note: `${source?.path} has an edit that is not in force. ${HOW_TO_ACCEPT}` }
        : {
            holdsMotion,
            checks: owner.compile(config),
            note: `${file} has an edit that is not in force, and until it is a call must pass both versions. ${HOW_TO_ACCEPT}`,
          };
      if (!holdsMotion) return { ...edit, config: { ...config, sources: accepted.sources } };
      edit.config = { ...config, sources: namesFiles(config, owner.cell) ? undefined : [] };
      edit.inspected = inspectEdit(edit, config, owner.cell).then(() => owner.onchange());
      return edit;
    } catch (error) {
      const note = `${file} is missing or has a mistake, which \`interlock check\` names. Once it is mended, ${HOW_TO_ACCEPT.replace('An', 'an')}`;
      // It may hold a new keep-out zone, which its author expects to apply.
      return { holdsMotion: true, note, problem: concealed(messageOf(error), accepted) };
    }
  }
}
