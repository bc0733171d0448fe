import { existsSync } from 'node:fs';
import { readConfigText } from '../config/load.ts';
import { userFolders } from '../config/locate.ts';
import { shippedFile } from '../config/shipped.ts';
import { savedVariables, variablesFile } from '../config/variables.ts';
import { CLIENT_IDS, type ClientId, type ClientView, type Connected } from '../contract/connect.ts';
import { isObject, type JsonObject, messageOf } from '../contract/rpc.ts';
import { type ClientFile, readClientFile } from './client-file.ts';
import { CLIENTS } from './clients.ts';
import { replaceFile, withEntries, writeFile } from './edit.ts';
import { importServers } from './import.ts';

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

function read(client: ClientId, path: string) {
  const file = existsSync(path) ? readClientFile(path) : emptyFile(client);
  const table = file.data[CLIENTS[client].table] ?? {};
  if (!isObject(table)) throw new Error(`${path}: "${CLIENTS[client].table}" must be an object.`);
  const { [NAME]: own, ...rest } = table;
  // Interlock under another name must not end up behind itself.
  const others = Object.entries(rest).filter(
    ([, entry]) => !/\binterlock(\.cjs)?",("args":\[)?"run"/.test(JSON.stringify(entry)),
  );
  return { file, own: isObject(own) ? own : {}, others: Object.fromEntries(others) as JsonObject };
}

export function viewClient(configPath: string, id: ClientId): ClientView {
  const { label, table } = CLIENTS[id];
  const entry = entryFor(configPath, id);
  const view = { id, label, file: CLIENTS[id].file(), snippet: withEntries(emptyFile(id), table, { [NAME]: entry }) };
  try {
    const { own, others } = read(id, view.file);
    const connected =
      own.command === entry.command &&
      Array.isArray(own.args) &&
      entry.args.every((word, i) => (own.args as unknown[])[i] === word);
    return { ...view, connected, otherServers: Object.keys(others) };
  } catch (error) {
    return { ...view, connected: false, otherServers: [], problem: messageOf(error) };
  }
}

export const listClients = (configPath: string): ClientView[] => CLIENT_IDS.map((id) => viewClient(configPath, id));

export function connectClient(
  configPath: string,
  request: { client: ClientId; importServers?: boolean; file?: string },
): Connected {
  const { client, file: path = CLIENTS[client].file() } = request;
  const { file, own, others } = read(client, path);
  const [ownEnv, variables] = [isObject(own.env) ? own.env : {}, request.importServers ? savedVariables() : {}];
  const moved = request.importServers
    ? importServers(configPath, readConfigText(configPath), others, Object.keys({ ...ownEnv, ...variables }))
    : undefined;
  const { imported = [], skipped = [] } = moved ?? {};
  const entry = { ...own, ...entryFor(configPath, client, { ...ownEnv, ...moved?.passedOn }) };
  // An imported server leaves the client's file, or the agent would keep a way around Interlock.
  const edited = withEntries(file, CLIENTS[client].table, {
    ...Object.fromEntries(imported.map((name) => [name, undefined])),
    [NAME]: entry,
  });
  // The client's file last: if a write fails, a server is in both files rather than in neither.
  if (moved && Object.keys(moved.saved).length > 0)
    writeFile(variablesFile(), `${JSON.stringify({ ...variables, ...moved.saved }, null, 2)}\n`);
  if (moved?.imported.length) replaceFile(configPath, moved.configText);
  return { file: path, backup: edited === file.text ? undefined : replaceFile(path, edited), imported, skipped };
}
