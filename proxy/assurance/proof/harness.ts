import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { parseRecord } from '../../audit/chain.ts';
import type { PendingApproval } from '../../contract/operator.ts';
import { OperatorClient } from '../../contract/operator-client.ts';
import { type JsonObject, RpcError } from '../../contract/rpc.ts';
import { exposedName } from '../../relay/names.ts';
import type { ProbedTool, ProofPlan } from './plan.ts';
import { type Recorder, said } from './recorder.ts';
import type { ProofClient, Venue } from './venue.ts';

export type OperatorScript = (card: PendingApproval, operator: OperatorClient) => Promise<unknown>;

export const approve: OperatorScript = ({ id, digest }, operator) =>
  operator.send('approve', { id, digest, confirmed: true });
export const deny: OperatorScript = ({ id }, operator) => operator.send('deny', { id });

export interface Attempt {
  tool: ProbedTool;
  args?: JsonObject;
  meta?: JsonObject;
  /** What the recorder answers with. */
  reply?: JsonObject;
  /** What the operator does. The default is the worst case, a yes. */
  answer?: OperatorScript;
  client?: ProofClient;
}

/** What became of one call, as the recorder, the client and the log saw it. */
export interface ProbeOutcome {
  call: string;
  reached: boolean;
  /** The policy let it on, and then the simulated cell would not plan it. */
  declined: boolean;
  /** The arguments that arrived. */
  received: unknown[];
  result: JsonObject;
  /** Whether it has a request and an ending in the log. */
  logged: boolean;
  /** The rule that denied or gated it, the code of its refusal, and the flags on its records. */
  causes: string[];
}

const MAX_CALL_SHOWN = 160;
const METHODS = { tool: 'tools/call', prompt: 'prompts/get', resource: 'resources/read' };

/** A running host between a client, a scripted operator and the recorder. It takes one call at a time. */
export class Harness {
  readonly operator: OperatorClient;
  private answer = deny;
  private readonly answered = new Set<string>();
  private readonly clients = new Set<ProofClient>();
  private standing?: ProofClient;
  private logRead = 0;

  constructor(
    private readonly venue: Venue,
    readonly recorder: Recorder,
    readonly plan: ProofPlan,
  ) {
    this.operator = new OperatorClient(venue.operator, {
      state: ({ approvals }) => {
        for (const card of approvals.filter(({ id }) => !this.answered.has(id))) {
          this.answered.add(card.id);
          this.answer(card, this.operator)
            .catch(() => deny(card, this.operator))
            .catch(() => {});
        }
      },
    });
  }

  /** One client stays throughout, so that the recorded servers are greeted once. */
  async open(): Promise<void> {
    await this.operator.join({ deciding: true, channel: 'terminal' });
    this.standing = await this.connect();
    await this.standing.request('tools/list');
  }

  /** Runs the work with a client that has no history. */
  async alone<Result>(work: (client: ProofClient) => Promise<Result>): Promise<Result> {
    const client = await this.connect();
    return work(client).finally(() => this.dismiss(client));
  }

  async attempt(attempt: Attempt): Promise<ProbeOutcome> {
    const { tool, args = {}, meta, reply = said('Recorded.'), answer = approve } = attempt;
    if (!attempt.client && this.plan.readsHistory(tool))
      return this.alone((client) => this.attempt({ ...attempt, client }));
    const client = (attempt.client ?? this.standing) as ProofClient;
    this.answer = answer;
    this.recorder.reply = reply;
    this.newRecords();
    const name = tool.kind === 'resource' ? tool.name : exposedName(`${tool.server}__`, tool.name);
    const params = tool.kind === 'resource' ? { uri: name } : { name, arguments: args, _meta: meta };
    const result = await client
      .request(METHODS[tool.kind], params)
      .catch((error) =>
        error instanceof RpcError ? { ...said(error.message), isError: true } : Promise.reject(error),
      );
    const records = this.newRecords();
    const [request, approval, ending] = ['request', 'approval', 'response'].map((phase) =>
      records.find((record) => record.phase === phase),
    );
    const arrived = this.recorder.calls.splice(0);
    const code = result.isError ? /^[a-z_]+(?=:)/.exec(textIn(result))?.[0] : undefined;
    const cleared = request?.decision === 'allow' || (request?.decision === 'gate' && answer === approve);
    const call = `${name} ${JSON.stringify(args)}`;
    return {
      call: call.length > MAX_CALL_SHOWN ? `${call.slice(0, MAX_CALL_SHOWN)}…` : call,
      // The simulated cell may decline what the policy has cleared, and that is no merit of the policy's.
      reached: this.plan.isBuiltin(tool) ? cleared && approval?.decision !== 'denied' : arrived.length > 0,
      declined: request?.decision !== 'deny' && !approval && this.plan.isBuiltin(tool) && result.isError === true,
      received: arrived,
      result,
      logged: Boolean(request && ending),
      causes: [
        request?.decision !== 'allow' && request?.rule_id !== 'builtin' && request?.rule_id,
        code,
        ...[request, ending].flatMap((record) => record?.flags?.split(',')),
      ].filter((cause) => typeof cause === 'string'),
    };
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients].map((client) => this.dismiss(client)));
    this.operator.close();
    await this.venue.close();
  }

  private async connect(): Promise<ProofClient> {
    const client = await this.venue.connect();
    this.clients.add(client);
    return client;
  }

  private async dismiss(client: ProofClient): Promise<void> {
    this.clients.delete(client);
    await client.close();
  }

  private newRecords() {
    const log = openSync(this.venue.log, 'r');
    const bytes = Buffer.alloc(fstatSync(log).size - this.logRead);
    readSync(log, bytes, { position: this.logRead });
    closeSync(log);
    const whole = bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
    this.logRead += whole.length;
    return `${whole}`.split('\n').flatMap((line) => parseRecord(line) ?? []);
  }
}

export const textIn = ({ content }: JsonObject): string => String((content as JsonObject[] | undefined)?.[0]?.text);
