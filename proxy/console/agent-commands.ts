import { choiceIn, DEFAULT_MODEL, endpointOf, OLLAMA_URL, PROVIDERS, providerOf } from '../../common/agent.ts';
import type { agentCommands, ModelView } from '../contract/agent.ts';
import { messageOf } from '../contract/rpc.ts';
import type { Host } from '../host/host.ts';
import { currentChoice, hideModelKey, saveChoice, savedChoice } from '../host/model-choice.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

/** An address from the environment may hold a login or a token. */
const withoutSecrets = (address = '') => address.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/s, '');

function viewOfModel(): ModelView {
  const saved = savedChoice();
  const choice = saved ?? choiceIn(process.env);
  const isNamed = Object.values(choice).some(Boolean) || process.env.ANTHROPIC_API_KEY;
  const view: ModelView = {
    source: saved ? 'console' : isNamed ? 'environment' : undefined,
    provider: PROVIDERS.find((known) => known === providerOf(choice)) ?? 'anthropic',
    baseUrl: withoutSecrets(choice.baseUrl),
    model: choice.model ?? '',
    hasKey: Boolean(saved?.apiKey),
    defaults: { anthropic: { model: DEFAULT_MODEL, baseUrl: "Anthropic's own" }, ollama: { baseUrl: OLLAMA_URL } },
  };
  try {
    return { ...view, model: endpointOf(choice, process.env, 'console').model };
  } catch (error) {
    return { ...view, problem: messageOf(error) };
  }
}

export function agentHandlers(host: Host, operator: OperatorConnection): CommandHandlers<keyof typeof agentCommands> {
  const { agent, builtins } = host;
  return {
    // The cell refuses to prepare unless it is simulated, so the demo never drives real hardware.
    runDemo: () =>
      agent.runDemo(builtins.demo, () =>
        host.requireCell().command({ command: 'prepareDemo' }, operator.who().approver),
      ),
    runTask({ task, followUp }) {
      agent.requireIdle();
      const endpoint = endpointOf(currentChoice(), process.env, 'console');
      hideModelKey(host.secrets, endpoint.apiKey);
      host.log.append({ phase: 'system', event: 'task_given', ...operator.who(), detail: host.checks.conceal(task) });
      return agent.runTask(task, endpoint, followUp ? undefined : builtins.converse());
    },
    cancelAgent: () =>
      agent.cancel((client) => host.cell?.command({ command: 'stopClient', client }, operator.who().approver)),
    clearConversation: () => agent.clear(),
    agentPicture: ({ id }) => agent.picture(id),
    agentModel: viewOfModel,
    chooseModel(given) {
      // It decides where the camera's pictures and the tools' results are sent.
      const by = operator.authorise();
      if (withoutSecrets(given.baseUrl) !== given.baseUrl)
        throw new Error('The address may have no login, ? or #. A key goes in its own field.');
      if (/[^!-~]/.test(given.apiKey)) throw new Error('A key has no spaces or special letters. Paste it again.');
      const saved = savedChoice();
      const isSamePlace = saved?.provider === given.provider && (saved.baseUrl ?? '') === given.baseUrl;
      const choice = { ...given, apiKey: given.apiKey || (isSamePlace ? saved.apiKey : undefined) };
      const { model, baseUrl = 'Anthropic' } = endpointOf(choice, process.env, 'console');
      hideModelKey(host.secrets, choice.apiKey);
      saveChoice(choice);
      const detail = host.checks.conceal(`${model} at ${baseUrl}`);
      host.log.append({ phase: 'system', event: 'model_chosen', ...by, detail });
      return viewOfModel();
    },
    forgetModel() {
      const by = operator.authorise();
      saveChoice({});
      host.log.append({ phase: 'system', event: 'model_forgotten', ...by });
      return viewOfModel();
    },
  };
}
