/** Which of this user's configs write which log, and how to append to one whether or not its host runs. */
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { tryConnect } from '../client/join.ts';
import { everyConfig, type StatePaths } from '../config/locate.ts';
import { OperatorClient } from '../contract/operator-client.ts';
import { Locked, lock } from '../store/lock.ts';
import type { Database } from '../store/sqlite.ts';
import { peekFact, readFact, recoverState } from '../store/state.ts';
import { streamTransport } from '../transports/stream.ts';
import type { Witness } from './anchors.ts';
import { checkpointFact, KEY_FACT, keyFileOf, LOG_FACT, lockFileOf, realPath } from './files.ts';
import { Ledger } from './ledger.ts';
import { refuseUnlessLog } from './recovery.ts';
import { parseCheckpoint, storedWitness } from './stored-head.ts';

const PATIENCE_MS = 10_000;
const RETRY_MS = 50;

/** The log that a config's host writes, or last wrote. */
export const logOf = (paths: StatePaths): string => peekFact(paths.state, LOG_FACT) ?? paths.log;

/** The name that a log's config knows it by. Under another, it would have a second writer and no stored head. */
export function knownName(log: string): string {
  const known = everyConfig().flatMap((paths) => [logOf(paths), paths.log]);
  const real = realPath(log);
  return known.find((name) => realPath(name) === real) ?? real;
}

/** The heads that this machine has stored for a log. A copy has none. */
export const storedHeads = (log: string): Witness[] =>
  everyConfig().flatMap(({ state }) => {
    const fact = peekFact(state, checkpointFact(log));
    return fact ? storedWitness(parseCheckpoint(fact, log)) : [];
  });

/** A log that no host has open, under its lock. */
export interface Resting {
  /** The config that writes it, if one of this user's does. */
  owner?: { paths: StatePaths; state: Database };
  /** Opens the log for one piece of work, and seals and closes it afterwards. */
  write<Result>(work: (ledger: Ledger) => Promise<Result>): Promise<Result>;
}

export interface Ways<Result> {
  /** The sealing key, if it is not the one that the log's config remembers. */
  keyPath?: string;
  throughHost(operator: OperatorClient): Promise<Result>;
  atRest(log: Resting): Promise<Result>;
}

export async function withLog<Result>(log: string, ways: Ways<Result>): Promise<Result> {
  if (!existsSync(dirname(log))) throw new Error(`The folder of ${log} does not exist.`);
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(RETRY_MS)) {
    const configs = everyConfig();
    const owners = configs.filter((paths) => logOf(paths) === log);
    for (const { operatorSocket } of owners) {
      const socket = await tryConnect(operatorSocket);
      if (!socket) continue;
      const operator = new OperatorClient(streamTransport(socket, socket));
      return ways.throughHost(operator).finally(() => operator.close());
    }
    try {
      return await locked(log, owners[0] ?? configs.find((paths) => paths.log === log), ways);
    } catch (error) {
      // A host is starting or leaving.
      if (!(error instanceof Locked)) throw error;
    }
  }
  throw new Error(`Another process is writing ${log}, and does not answer.`);
}

async function locked<Result>(log: string, owner: StatePaths | undefined, ways: Ways<Result>): Promise<Result> {
  // Before the lock, whose file would be left beside somebody's.
  if (!owner) refuseUnlessLog(log);
  const release = lock(owner?.log === log ? owner.lock : lockFileOf(log));
  let state: Database | undefined;
  try {
    state = owner && recoverState(owner).state;
    const key = () => keyFileOf(owner, ways.keyPath ?? (state && readFact(state, KEY_FACT)));
    return await ways.atRest({
      owner: owner && state && { paths: owner, state },
      write(work) {
        const ledger = new Ledger(log, { state, key });
        return work(ledger).finally(() => ledger.finish());
      },
    });
  } finally {
    state?.close();
    release();
  }
}
