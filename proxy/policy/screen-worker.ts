import { type MessagePort, parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import { screen } from './inbound.ts';
import { fitsSchema } from './output-schema.ts';

const jobs = { screen, fitsSchema };
export type Jobs = typeof jobs;

expose(jobs, nodeEndpoint(parentPort as MessagePort));
