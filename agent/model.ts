import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { APICallError, type LanguageModel, RetryError } from 'ai';
import { z } from 'zod';
import { type Endpoint, OLLAMA_URL, SETTINGS } from '../common/agent.ts';

export const MODEL_TIMEOUT_MS = 300_000;
const OLLAMA_TIMEOUT_MS = 5000;
/** Tools and their results are JSON, which takes more tokens than prose does. */
const CHARACTERS_PER_TOKEN = 3.5;

/** `fetch` drops an Authorization header when it is sent elsewhere, but would take Anthropic's along. */
const withoutRedirects: typeof fetch = (url, init) => fetch(url, { ...init, redirect: 'manual' });

export const modelAt = ({ provider, baseUrl: baseURL, model, apiKey }: Endpoint): LanguageModel =>
  provider === 'anthropic'
    ? createAnthropic({ baseURL, apiKey, fetch: withoutRedirects })(model)
    : createOpenAICompatible({ name: 'openai', baseURL: baseURL as string, apiKey })(model);

/** The library's messages, such as "Not Found", do not say who failed. */
export function explained(error: unknown, { apiKey, setIn }: Endpoint): unknown {
  const cause = RetryError.isInstance(error) ? error.lastError : error;
  if ((cause as Error).name === 'TimeoutError')
    return new Error(`The model gave no answer in ${MODEL_TIMEOUT_MS / 1000} s. Try again, or use a faster one.`);
  if (!APICallError.isInstance(cause)) return error;
  const { url, statusCode } = cause;
  const { origin, pathname } = new URL(url);
  const names = SETTINGS[setIn];
  const advice = cause.isRetryable
    ? 'Check that it is running, or try again later.'
    : statusCode === 401 || statusCode === 403
      ? `Check ${setIn === 'console' ? names.key : 'the API key'}.`
      : `Check the provider, ${setIn === 'console' ? 'address and name under Model' : '--base-url and --model'}.`;
  // Some endpoints quote the key that they refuse.
  const message = apiKey ? cause.message.replaceAll(apiKey, '…') : cause.message;
  const status = statusCode ? `HTTP ${statusCode}: ` : '';
  return new Error(`The model's endpoint ${origin}${pathname} failed (${status}${message}). ${advice}`);
}

const loadedModels = z.object({ models: z.array(z.object({ name: z.string(), context_length: z.number() })) });

/**
 * Ollama drops the start of a prompt that is too long, instructions and tools included, and does not say so.
 * It tells a model's context only once that is loaded, so this is asked after an answer and before acting on it.
 */
export async function requireContext({ provider, baseUrl, model, apiKey }: Endpoint, sent: () => number) {
  if (!baseUrl || (provider !== 'ollama' && new URL(baseUrl).port !== new URL(OLLAMA_URL).port)) return;
  const loaded = await fetch(`${baseUrl.replace(/(\/v1)?\/*$/, '')}/api/ps`, {
    headers: apiKey ? { authorization: `Bearer ${apiKey}` } : {},
    signal: AbortSignal.timeout(OLLAMA_TIMEOUT_MS),
  })
    .then(async (response) => loadedModels.parse(await response.json()).models)
    // An older Ollama does not tell, and a cloud model is not listed.
    .catch(() => []);
  const names = [model, `${model}:latest`].map((name) => name.toLowerCase());
  const context = loaded.find(({ name }) => names.includes(name.toLowerCase()))?.context_length;
  const needed = Math.ceil(sent() / CHARACTERS_PER_TOKEN);
  if (context && context < needed)
    throw new Error(
      `Ollama gives ${model} a context of ${context} tokens, and this conversation takes about ${needed}, so its answer was not acted on. ` +
        "Raise the context length to 64000 in Ollama's settings, or start Ollama with OLLAMA_CONTEXT_LENGTH=64000.",
    );
}
