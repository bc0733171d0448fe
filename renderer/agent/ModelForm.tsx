import { type ChangeEvent, type SyntheticEvent, useState } from 'react';
import { PROVIDERS, type Provider } from '../../common/agent.ts';
import type { ModelView } from '../../proxy/contract/agent.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ask } from '../host/connection.ts';
import { Note } from '../ui/Note.tsx';

export const PROVIDER_NAMES: Record<Provider, string> = {
  anthropic: 'Anthropic',
  openai: 'OpenAI-compatible',
  ollama: 'Ollama',
};

const HINTS = {
  model: 'One that can call tools',
  baseUrl: 'Such as https://api.openai.com/v1',
  apiKey: 'Your API key, if the provider takes one',
};

interface Props {
  model: ModelView;
  closable: boolean;
  ondone(saved?: ModelView): void;
}

export function ModelForm({ model: current, closable, ondone }: Props) {
  const { provider, baseUrl, model } = current;
  const [form, setForm] = useState({ provider, baseUrl, model, apiKey: '' });
  const [problem, setProblem] = useState(current.source && current.problem);
  const keepsKey = current.hasKey && form.provider === provider && form.baseUrl.trim() === baseUrl;
  const hints = {
    ...HINTS,
    ...current.defaults[form.provider],
    ...(keepsKey && { apiKey: 'Saved. Type to replace it' }),
  };
  const change = (changed: Partial<typeof form>) => {
    setForm({ ...form, ...changed });
    setProblem(undefined);
  };
  const settle = (answer: Promise<ModelView>) => answer.then(ondone, (error) => setProblem(messageOf(error)));
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    void settle(ask('chooseModel', form));
  };
  const field = (name: 'model' | 'baseUrl' | 'apiKey') => ({
    value: form[name],
    placeholder: hints[name],
    spellCheck: false,
    autoComplete: 'off',
    onChange: ({ target }: ChangeEvent<HTMLInputElement>) => change({ [name]: target.value }),
  });
  return (
    <form className="model-form" aria-label="Model" onSubmit={submit}>
      <label>
        Provider
        <select
          value={form.provider}
          onChange={({ target }) => change({ provider: target.value as Provider, baseUrl: '', model: '', apiKey: '' })}
        >
          {PROVIDERS.map((id) => (
            <option key={id} value={id}>
              {PROVIDER_NAMES[id]}
            </option>
          ))}
        </select>
      </label>
      <label>
        Model's name
        <input {...field('model')} />
      </label>
      <label>
        Address
        <input {...field('baseUrl')} />
      </label>
      <label>
        Key
        <input type="password" {...field('apiKey')} />
      </label>
      {problem ? (
        <Note tone="fault">{visible(problem)}</Note>
      ) : (
        <Note>
          {current.source === 'environment' && "What you save here replaces the host's environment variables. "}
          The key is kept on this computer, is sent to this address alone, and is not shown again.
        </Note>
      )}
      <div className="row">
        <button type="submit">Save</button>
        {closable && (
          <button type="button" className="quiet" onClick={() => ondone()}>
            Close
          </button>
        )}
        <span className="grow" />
        {current.source === 'console' && (
          <button type="button" className="quiet" onClick={() => settle(ask('forgetModel', {}))}>
            Forget model and key
          </button>
        )}
      </div>
    </form>
  );
}
