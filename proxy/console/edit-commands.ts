/** An edit that is made in the console: shown as a diff, then written to the user's own files and accepted in one step. */
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { SourceWatch } from '../../common/sources.ts';
import { wholeDigest } from '../config/accepted.ts';
import { type Config, ConfigError, parseConfig, readConfigText } from '../config/load.ts';
import type { SceneSource } from '../contract/cell.ts';
import type { CheckedDraft, editCommands } from '../contract/edits.ts';
import type { Approver } from '../contract/records.ts';
import { concealed } from '../host/config-edit.ts';
import type { Host } from '../host/host.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

interface FileEdit {
  path: string;
  /** Missing for a new file. */
  before?: string;
  after: string;
}

/** Only an edit needs the YAML writer. */
const loadWriter = () => import('../config/edit-yaml.ts');

export function editHandlers(host: Host, operator: OperatorConnection): CommandHandlers<keyof typeof editCommands> {
  return {
    async reviewDraft(draft) {
      const { accepted } = host.configWatch;
      try {
        const { edits, config } = await editsOf(host, draft);
        const shown = (text = '') => concealed(concealed(text, config), accepted);
        const files = edits.map(({ path, before, after }) => ({ path, before: shown(before), after: shown(after) }));
        return { files, problems: [] };
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        const problems = error.problems.map((problem) => ({
          ...problem,
          message: concealed(problem.message, accepted),
        }));
        return { files: [], problems };
      }
    },
    acceptDraft: (draft) => accept(host, draft, operator.authorise()),
    undoEdit: () => undo(host, operator.authorise()),
  };
}

export async function requireNoEdit(host: Host): Promise<void> {
  if (await host.configWatch.settled())
    throw new Error('The config file has an edit that is not in force. Accept or undo it first.');
}

/** The scene comes before the config that may name it. */
export async function editsOf(host: Host, draft: CheckedDraft): Promise<{ edits: FileEdit[]; config: Config }> {
  const { withChanges, withSecretsPutBack } = await loadWriter();
  await requireNoEdit(host);
  const { accepted } = host.configWatch;
  if (draft.basis !== wholeDigest(accepted))
    throw new Error(
      'Another edit has been accepted since this one was begun. Go back and review yours again, or discard it.',
    );
  const edits: FileEdit[] = [];
  const changes = [...draft.config];
  if (draft.scene.length) {
    const source = (await host.requireCell().command({ command: 'sceneSource' }, '')) as SceneSource;
    const before = source.path && readConfigText(source.path);
    const path = source.path ?? unusedPath(join(dirname(accepted.path), 'scene'), '.yaml');
    edits.push({ path, before, after: withChanges(before ?? source.text, draft.scene) });
    if (!source.path) changes.push({ path: source.key, value: basename(path) });
  }
  const typed =
    draft.text === undefined
      ? accepted.text
      : withSecretsPutBack(accepted, concealed(accepted.text, accepted), draft.text);
  const config = parseConfig(accepted.path, withChanges(typed, changes), host.builtins.cell.settings);
  edits.push({ path: accepted.path, before: accepted.text, after: config.text });
  return { edits: edits.filter(({ before, after }) => before !== after), config };
}

function unusedPath(stem: string, ending: string): string {
  for (let count = 1; ; count++) {
    const path = `${stem}${count > 1 ? `-${count}` : ''}${ending}`;
    if (!existsSync(path)) return path;
  }
}

async function undo(host: Host, by: Approver): Promise<string[]> {
  const { writeUserFile } = await loadWriter();
  const { accepted } = host.configWatch;
  const changed = new SourceWatch(accepted.sources ?? []).changed().map(({ path }) => path);
  const files = [accepted, ...(accepted.sources ?? []).filter(({ path }) => changed.includes(path))];
  const unkept = files.find(({ text }) => text === undefined);
  if (unkept) throw new Error(`No copy of ${unkept.path} is kept, so it cannot be put back.`);
  const copies = files.flatMap(({ path, text = '' }) => {
    const isThere = existsSync(path);
    if (isThere && new TextDecoder().decode(readFileSync(path)) === text) return [];
    const copy = isThere ? unusedPath(`${path}.undone`, '') : undefined;
    if (copy) copyFileSync(path, copy);
    writeUserFile(path, text);
    return copy ?? [];
  });
  host.log.append({ phase: 'system', event: 'edit_undone', ...by, detail: copies.join(', ') });
  await host.configWatch.settled();
  return copies;
}

async function accept(host: Host, draft: CheckedDraft, by: Approver): Promise<void> {
  const { writeUserFile } = await loadWriter();
  const { accepted } = host.configWatch;
  const { edits, config } = await editsOf(host, draft).catch((error) => {
    throw new Error(concealed(error.message, accepted));
  });
  if (!edits.length) return;
  const written: FileEdit[] = [];
  try {
    for (const edit of edits) {
      writeUserFile(edit.path, edit.after);
      written.push(edit);
    }
    const found = await host.configWatch.settled();
    if (found?.problem) throw new Error(found.problem);
    // Whatever else was written meanwhile has not been shown, and must not be accepted with this.
    if (found?.config?.text !== config.text || found.config.sources?.some(isUnseen))
      throw new Error('A file was changed by something else meanwhile, so nothing was accepted.');
    const detail = edits.map(({ path }) => path).join(', ');
    host.log.append({ phase: 'system', event: 'edit_proposed', ...by, detail });
    await host.acceptConfig(wholeDigest(found.config), by);
  } catch (error) {
    if (host.configWatch.accepted !== accepted) throw error;
    for (const { path, before, after } of written.reverse())
      if (readConfigText(path) === after) before === undefined ? rmSync(path) : writeUserFile(path, before);
    throw error;
  }

  function isUnseen({ path, sha256, text }: NonNullable<typeof accepted.sources>[number]): boolean {
    const edit = edits.find((one) => one.path === path);
    if (edit) return text !== undefined && text !== edit.after;
    return accepted.sources?.some((known) => known.path === path && known.sha256 !== sha256) ?? false;
  }
}
