import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readConfigText } from '../config/load.ts';
import { userFolders } from '../config/locate.ts';
import { shippedFile } from '../config/shipped.ts';
import { savedVariables, saveVariables } from '../config/variables.ts';
import {
  CLIENT_IDS,
  type ClientId,
  type ClientView,
  type Connected,
  type ImportPreview,
  type Undone,
} from '../contract/connect.ts';
import { isObject, messageOf } from '../contract/rpc.ts';
import { type ClientFile, readClientFile } from './client-file.ts';
import { CLIENTS, projectOf } from './clients.ts';
import { backupsOf, replaceFile, valueAt, withEntries } from './edit.ts';
import { type ClientServer, importServers, settingsOf } from './import.ts';
import { describeEffects, describeServer } from './preview.ts';
import { digestOf, otherConfigOf, readSteps, startsConfig, type UndoStep, undoSteps, writeSteps } from './undo.ts';

export interface Request {
  client: ClientId;
  /** In place of the client's file for all projects. */
  file?: string;
  renames?: Record<string, string>;
}

const NAME = 'interlock';

/** With absolute paths, since a client that was started from the desktop has almost no PATH. */
function entryFor(configPath: string, client: ClientId, passedOn: object = {}) {
  const env = {
    ...passedOn,
    ...(process.env.ELECTRON_RUN_AS_NODE && { ELECTRON_RUN_AS_NODE: '1' }),
    ...(process.env.INTERLOCK_HOME && { INTERLOCK_HOME: userFolders().data }),
    // Clients drop it, and the bridge would then look for its host in another folder.
    ...(process.env.XDG_DATA_HOME && { XDG_DATA_HOME: process.env.XDG_DATA_HOME }),
  };
  const args = [shippedFile('#dist/interlock.cjs'), 'run', '--config', configPath];
  return { ...CLIENTS[client].extra, command: process.execPath, args, ...(Object.keys(env).length > 0 && { env }) };
}

const emptyFile = (client: ClientId): ClientFile => ({
  text: '',
  format: client === 'codex' ? 'toml' : 'json',
  data: {},
});

/** The same for every way of naming a file, also before it exists. A link to the file itself keeps its place. */
const placeOf = (path: string): string =>
  join(existsSync(dirname(path)) ? realpathSync(dirname(path)) : placeOf(dirname(path)), basename(path));

function read({ client: id, file: given }: Request) {
  const client = CLIENTS[id];
  const path = placeOf(given ?? client.file());
  const file = existsSync(path) ? readClientFile(path) : emptyFile(id);
  if (!isObject(file.data[client.table] ?? {})) throw new Error(`${path}: "${client.table}" must be an object.`);
  const foundAt = (keys: string[], project?: string): ClientServer[] => {
    const [table, turnedOff] = [client.table, 'disabledMcpServers'].map((key) => valueAt(file.data, [...keys, key]));
    return Object.entries(isObject(table) ? table : {}).map(([name, entry]) => ({
      label: keys.length ? `${name} (${project})` : name,
      path: [...keys, client.table, name],
      turnedOff: Array.isArray(turnedOff) && turnedOff.includes(name),
      entry,
      client,
      project,
    }));
  };
  // Claude Code keeps the servers that were added in one project under that project's folder.
  const projects = id === 'claude-code' && isObject(file.data.projects) ? Object.keys(file.data.projects) : [];
  const others = [
    ...foundAt([], path === placeOf(client.file()) ? undefined : projectOf(path)),
    ...projects.flatMap((project) => foundAt(['projects', project], project)),
    // Interlock under another name must not end up behind itself.
  ].filter(
    ({ path, entry }) => path.at(-1) !== NAME && !/\binterlock(\.cjs)?",("args":\[)?"run"/.test(JSON.stringify(entry)),
  );
  const ownPath = [client.table, NAME];
  const own = valueAt(file.data, ownPath);
  return { path, file, ownPath, own: isObject(own) ? own : undefined, others };
}

export function viewClient(configPath: string, id: ClientId): ClientView {
  const { label, table } = CLIENTS[id];
  const entry = entryFor(configPath, id);
  const snippet = withEntries(emptyFile(id), [{ path: [table, NAME], entry }]).trimEnd();
  const view = { id, label, file: CLIENTS[id].file(), snippet };
  try {
    const { path, own = {}, others } = read({ client: id });
    const connected =
      own.command === entry.command &&
      Array.isArray(own.args) &&
      entry.args.every((word, i) => (own.args as unknown[])[i] === word);
    const undoable = startsConfig(own, configPath) || readSteps(configPath).some(({ file }) => file === path);
    return { ...view, connected, undoable, otherServers: others.map((one) => one.label) };
  } catch (error) {
    return { ...view, connected: false, undoable: false, otherServers: [], problem: messageOf(error) };
  }
}

export const listClients = (configPath: string): ClientView[] => CLIENT_IDS.map((id) => viewClient(configPath, id));

function planImport(configPath: string, { renames }: Request, { own, others }: ReturnType<typeof read>) {
  const before = readConfigText(configPath);
  const taken = Object.keys({ ...(isObject(own?.env) && own.env), ...savedVariables() });
  const plan = importServers(configPath, before, others, taken, renames);
  return { ...plan, before, digest: digestOf(JSON.stringify([plan.configText, plan.moved.map(({ path }) => path)])) };
}

export function previewImport(configPath: string, request: Request): ImportPreview {
  const current = read(request);
  const { moved, skipped, configText, digest } = planImport(configPath, request, current);
  const sharing = listClients(configPath).filter(({ undoable, file }) => undoable && placeOf(file) !== current.path);
  const others = sharing.map(({ label }) => label);
  const dropped = otherConfigOf(current.own, configPath);
  return {
    file: current.path,
    servers: moved.map((one) => describeServer(one, CLIENTS[request.client].label)),
    skipped,
    effects: [
      ...(moved.length ? describeEffects(settingsOf(configPath, configText), others) : []),
      ...(dropped ? [`It will no longer reach the servers of ${dropped}, since a client starts one config.`] : []),
    ],
    digest,
  };
}

export function connectClient(
  configPath: string,
  request: Request & { importServers?: boolean; digest?: string },
): Connected {
  const current = read(request);
  const { path, file, own, ownPath } = current;
  const plan = request.importServers ? planImport(configPath, request, current) : undefined;
  if (request.digest && request.digest !== plan?.digest)
    throw new Error('The files have changed since the preview, so nothing was written. Look at it again.');
  const { moved = [], skipped = [] } = plan ?? {};
  const passedOn = Object.assign({}, isObject(own?.env) && own.env, ...moved.map((one) => one.passedOn));
  // An imported server leaves the client's file, or the agent would keep a way around Interlock.
  const edited = withEntries(file, [
    ...moved.map((one) => ({ path: one.path })),
    { path: ownPath, entry: { ...own, ...entryFor(configPath, request.client, passedOn) } },
  ]);
  const outcome = {
    file: path,
    imported: moved.map(({ label }) => label),
    skipped,
    dropped: otherConfigOf(own, configPath),
  };
  if (edited === file.text) return outcome;

  const steps = readSteps(configPath);
  const rewrite = (before: string, after: string) => ({ before: digestOf(before), after: digestOf(after) });
  const step: UndoStep = {
    file: path,
    client: rewrite(file.text, edited),
    config: plan && moved.length ? rewrite(plan.before, plan.configText) : undefined,
    own: { path: ownPath, entry: own },
    moved: moved.map(({ path, entry, server, settings, saved }) => ({ path, entry, server, settings, saved })),
  };
  // The record first and the client's file last: if a write fails, no server is lost, and undo clears up.
  writeSteps(configPath, [...steps, step]);
  const saved = Object.assign({}, ...moved.map((one) => one.saved));
  if (Object.keys(saved).length > 0) saveVariables(saved);
  if (plan && step.config) step.config.backup = replaceFile(configPath, plan.configText, backupsOf(configPath));
  step.client.backup = replaceFile(path, edited, backupsOf(configPath));
  writeSteps(configPath, [...steps, step]);
  return { ...outcome, backup: step.client.backup };
}

export function undoConnect(configPath: string, request: Request): Undone {
  const { path, file, ownPath } = read(request);
  return undoSteps(configPath, path, file, ownPath);
}
