/** `${VAR}` in a config, which lets a secret stay out of the file. */
const REFERENCE = /\$\{(\w+)\}/g;

/** The folder that a client started `interlock run` in, which is where it would start any server. */
export const CLIENT_FOLDER = 'INTERLOCK_CLIENT_FOLDER';

/** The variables that a value refers to. */
export const referencesIn = (text: string): string[] => Array.from(text.matchAll(REFERENCE), ([, name = '']) => name);

export const filledIn = (text: string, lookUp: (name: string) => string): string =>
  text.replace(REFERENCE, (_reference, name) => lookUp(name));

export function valueIn(env: NodeJS.ProcessEnv, name: string): string {
  const value = env[name];
  if (value === undefined) throw new Error(`The environment variable ${name} is not set.`);
  return value;
}

export function expand(values: Record<string, string>, env: NodeJS.ProcessEnv): Record<string, string> {
  const lookUp = (name: string) => valueIn(env, name);
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, filledIn(value, lookUp)]));
}
