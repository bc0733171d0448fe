/** Expands a xacro file, as far as xacro-parser can. */
import { dirname, resolve } from 'node:path';
import { isThere, readText } from './files.ts';
import type { Packages } from './packages.ts';
import { requireXml } from './xml.ts';

const MAX_MEGABYTES = 4;
/** Includes and calls of macros. More means that one of them leads to itself. */
const MAX_STEPS = 5000;

const withoutComments = (text: string) => text.replace(/<!--[\s\S]*?-->/g, '');

export const isXacro = (text: string): boolean => /<xacro:|\$\{/.test(withoutComments(text));

/** The library takes "False", and `not "false"`, otherwise than ROS does. It agrees about 1 and 0. */
function prepared(text: string): string {
  requireXml(text);
  const bare = withoutComments(text);
  if (/\$\{[^}]*['"](true|false)['"]/i.test(bare)) throw new Error('it compares a flag with text');
  const digit = (word: string) => (word.toLowerCase() === 'true' ? 1 : 0);
  return bare.replace(/<xacro:(?:"[^"]*"|'[^']*'|[^>"'])*>/g, (tag) => {
    const numeric = tag.replace(/(=\s*["']?)([Tt]rue|[Ff]alse)(?=["'\s])/g, (_, before, word) => before + digit(word));
    return /^<xacro:macro\b.*[^/]>$/s.test(tag) ? `${numeric}$(step)` : numeric;
  });
}

export async function expandXacro(path: string, text: string, packages: Packages): Promise<string> {
  const [{ XacroParser }, { DOMParser }] = await Promise.all([import('xacro-parser'), import('linkedom')]);
  Object.assign(globalThis, { DOMParser });
  let steps = 0;
  /** The library does not pass on why an include or a command failed. */
  let cause: string | undefined;
  const fail = (why: string) => {
    cause = why;
    throw new Error(why);
  };
  const step = () => (++steps > MAX_STEPS ? fail('a macro or an include leads to itself') : '');
  const parser = Object.assign(new XacroParser(), {
    workingPath: dirname(path),
    rospackCommands(command: string, name = '', ...rest: string[]) {
      if (command === 'step') return step();
      if (command === 'find') return `/$PACKAGE/${name}`;
      // The model may depend only on files, since an operator accepts it by them.
      if (command === 'optenv') return rest.join(' ');
      return command === 'arg' ? undefined : fail(`it uses $(${command})`);
    },
    async getFileContents(address: string) {
      step();
      const named = asAddress(address);
      const file = named === address ? [resolve(address)].find(isThere) : packages.locate(named);
      if (!file)
        return fail(`there is no ${named}${named === address ? '' : '; cell.packages says where a package is'}`);
      try {
        return prepared(readText(file, MAX_MEGABYTES));
      } catch (error) {
        return fail(`${file}: ${(error as Error).message}`);
      }
    },
  });
  try {
    return asAddress(String(await parser.parse(prepared(text))));
  } catch (error) {
    const why = cause ?? (error as Error).message.replaceAll('XacroParser: ', '').replace(/\s+/g, ' ');
    throw new Error(
      `Interlock cannot expand this xacro file (${why}). Where ROS is installed, run \`xacro FILE > arm.urdf\`, with any arguments as name:=value, and give that as cell.urdf.`,
    );
  }
}

/** `$(find NAME)` is kept as a marker, which the library takes for an absolute path. */
const asAddress = (text: string) => text.replace(/(file:\/\/)?\/\$PACKAGE\//g, 'package://');
