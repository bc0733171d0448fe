import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { converse, demoAgent } from '../../agent/index.ts';
import { type AgentEvent, choiceIn, endpointOf, type ModelChoice } from '../../common/agent.ts';
import { locateConfig } from '../../proxy/config/locate.ts';
import { shippedFile } from '../../proxy/config/shipped.ts';
import { savedChoice } from '../../proxy/host/model-choice.ts';
import type { GlobalOptions } from '../operator.ts';
import { say, warn } from '../output.ts';

type Options = GlobalOptions & Omit<ModelChoice, 'apiKey'> & { demo?: boolean; maxSteps?: number };

/** The console's choice counts unless another endpoint or key is named: its key must go nowhere else. */
function choiceOf(flags: Options): ModelChoice {
  const set = choiceIn(process.env);
  const [provider, baseUrl] = [flags.provider || set.provider, flags.baseUrl || set.baseUrl];
  const base = (!(provider || baseUrl || set.apiKey) && savedChoice()) || { ...set, provider, baseUrl };
  return { ...base, model: flags.model || set.model || base.model };
}

function show(event: AgentEvent): void {
  const line = event.kind === 'call' ? event.activity : event.kind === 'result' ? event.failure : event.text;
  if (line) warn(line);
}

export async function runAgent(options: Options, task?: string): Promise<void> {
  if (Boolean(options.demo) === Boolean(task?.trim())) throw new Error('Give either a task in quotes, or --demo.');
  const agent = task
    ? converse()(task, endpointOf(choiceOf(options), process.env, 'terminal'), options.maxSteps)
    : demoAgent;
  // The model's key is no business of the servers that the proxy starts.
  const { INTERLOCK_API_KEY: _key, ...env } = process.env as Record<string, string>;
  const args = [shippedFile('#dist/interlock.cjs'), 'run', '--config', locateConfig(options.config)];
  say(await agent(new StdioClientTransport({ command: process.execPath, args, env }), show));
}
