/** What the built-in agent and those who run it share: which model it asks, and what it tells of its work. */

export const PROVIDERS = ['anthropic', 'openai', 'ollama'] as const;
export type Provider = (typeof PROVIDERS)[number];

export const DEFAULT_MODEL = 'claude-sonnet-4-5';
export const OLLAMA_URL = 'http://localhost:11434/v1';

/** A model as a user names it. What is left out has a default, or is found missing by `endpointOf`. */
export interface ModelChoice {
  provider?: string;
  baseUrl?: string;
  model?: string;
  apiKey?: string;
}

export interface Endpoint extends ModelChoice {
  provider: Provider;
  model: string;
  /** Where its user can change it. */
  setIn: keyof typeof SETTINGS;
}

export type AgentEvent =
  /** A step of its own, and the model's words. */
  | { kind: 'note' | 'said'; text: string }
  | { kind: 'call'; activity: string; tool: string; input: unknown }
  /** Of the last call. `failure` is for the person who watches. */
  | { kind: 'result'; text: string; failure?: string; pictures: { data: string; mimeType: string }[] };

export type Report = (event: AgentEvent) => void;

/** What each setting is called where it is set. */
export const SETTINGS = {
  console: { key: 'the key under Model', address: 'the address under Model', model: "the model's name under Model" },
  terminal: {
    key: 'INTERLOCK_API_KEY',
    address: '--base-url or INTERLOCK_BASE_URL',
    model: '--model or INTERLOCK_MODEL',
  },
};

type Variables = Record<string, string | undefined>;

export const choiceIn = (env: Variables): ModelChoice => ({
  provider: env.INTERLOCK_PROVIDER || undefined,
  baseUrl: env.INTERLOCK_BASE_URL || undefined,
  model: env.INTERLOCK_MODEL || undefined,
  apiKey: env.INTERLOCK_API_KEY || undefined,
});

export const providerOf = ({ provider, baseUrl }: ModelChoice): string =>
  (provider || (baseUrl ? 'openai' : 'anthropic')).toLowerCase();

/** Fills in the defaults, or says what is missing. Anthropic's own key goes only to Anthropic. */
export function endpointOf(choice: ModelChoice, env: Variables, setIn: Endpoint['setIn']): Endpoint {
  const provider = PROVIDERS.find((known) => known === providerOf(choice));
  if (!provider) throw new Error(`The provider is one of ${PROVIDERS.join(', ')}, and not ${choice.provider}.`);
  const names = SETTINGS[setIn];
  const baseUrl = choice.baseUrl || (provider === 'ollama' ? OLLAMA_URL : undefined);
  if (baseUrl && !(/^https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl)))
    throw new Error(`Give a URL that starts with http:// or https:// as ${names.address}.`);
  if (provider === 'anthropic') {
    const apiKey = choice.apiKey || (baseUrl ? undefined : env.ANTHROPIC_API_KEY);
    if (apiKey) return { provider, baseUrl, model: choice.model || DEFAULT_MODEL, apiKey, setIn };
    throw new Error(
      setIn === 'terminal' && !baseUrl
        ? "No model is set up. Choose one in the console's Agent tab, set ANTHROPIC_API_KEY, or give --base-url and --model."
        : `That provider needs a key. Set ${names.key}.`,
    );
  }
  if (!baseUrl) throw new Error(`That provider needs an address. Set ${names.address}.`);
  if (!choice.model) throw new Error(`That provider has no default model. Set ${names.model}.`);
  return { provider, baseUrl, model: choice.model, apiKey: choice.apiKey, setIn };
}
