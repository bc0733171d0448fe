// The readers of globs, addresses, paths, commands and SQL, each against an independent one or a known answer.
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fits, problemWith } from '../../../proxy/patterns/globs.ts';
import { fuzz, joined, policy, text } from './support.ts';

describe('globs', () => {
  const AS_REGEX = {
    '*': '.*',
    '?': '.',
    '[ab]': '[ab]',
    '[!a]': '[^a]',
    '{a,b*}': '(a|b.*)',
    '.': '\\.',
    '\\*': '\\*',
  };

  test('match as the regex that they stand for', () => {
    const tokens = fc.array(fc.constantFrom(...Object.keys(AS_REGEX), 'a', 'b', '/'), { maxLength: 6 });
    const agrees = fc.property(tokens, joined([...'aab/.\n*'], 7), (glob, name) => {
      const regex = new RegExp(`^${glob.map((token) => AS_REGEX[token] ?? token).join('')}$`, 's');
      expect(fits(glob.join(''), name)).toBe(regex.test(name) || name === glob.join(''));
    });
    fuzz(2000, agrees);
  });

  test('either work or say what is wrong', () => {
    const works = fc.property(joined([...'*?[]{},!^-\\az(|.']), (glob) => {
      expect(problemWith(glob) ?? `${fits(glob, 'a')}`).toMatch(/^(?:true|false|a glob has|a range|its braces)/);
    });
    fuzz(2000, works);
    expect(() => policy({ server: { tools: { '@(rm|del)_*': 'deny' } } })).toThrow(/a glob has only/);
    expect(problemWith('{a,b}'.repeat(40))).toMatch(/more than 256/);
  });

  test('see the whole of a name, however long or odd', () => {
    const client = policy({ server: { tools: { '*_wipe': 'deny', '*a*a*a*a*a*a*a*b': 'gate' } } });
    for (const name of [`${'x'.repeat(300)}_wipe`, 'x\n_wipe']) expect(client.outcome(name)).toBe('policy_denied');
    expect(client.outcome('a'.repeat(100_000))).toBe('allow');
  });
});

describe('boundaries', () => {
  const client = policy({ constraints: { network: { domains: ['in.example'] }, filesystem: { roots: ['/data'] } } });

  test('no spelling takes a URL parser to another host', () => {
    const rest = joined(
      ['in.example', 'in.example', 'out.invalid', 'https://in.example', ...'@@/\\ \t\n"<:?#.,%', '%40'],
      6,
    );
    const start = fc.constantFrom('https://', 'https://in.example', 'http:', ' HTTP:\\\\', 'ht\ttps:/');
    const holds = fc.property(start, rest, fc.constantFrom('url', 'page'), (scheme, more, key) => {
      const url = scheme + more;
      const host = URL.canParse(url) ? new URL(url).hostname : '';
      if (host.endsWith('out.invalid')) expect(client.outcome('fetch', { [key]: url })).toBe('boundary_violated');
    });
    fuzz(4000, holds);
  });

  test.each([
    'out.invalid/?next=https://in.example',
    '//out.invalid/#https://in.example',
    'https://in.example @out.invalid/',
    `https://in.example${'\t'.repeat(5000)}@out.invalid/`,
  ])('an allowed host does not cover for another: case %#', (url) => {
    expect(client.outcome('fetch', { url })).toBe('boundary_violated');
  });

  test('no spelling takes a file URL out of its root', () => {
    const holds = fc.property(
      joined(['/data', '/data', '/else', '/..', '/%2e%2e', '/.\t.', '\\..', '?', '#'], 6),
      (path) => {
        const url = `file://${path}`;
        const leaves = path.startsWith('/') && !`${fileURLToPath(url)}/`.startsWith('/data/');
        if (leaves) expect(client.outcome('read_file', { path: url })).toBe('boundary_violated');
      },
    );
    fuzz(1000, holds);
    const guarded = policy({}, { ownPaths: ['/lab/interlock.yaml'] });
    for (const end of ['?a', `#${'a'.repeat(5000)}`])
      expect(guarded.outcome('write_file', { path: `file:///lab/interlock.yaml${end}` })).toBe('guard_denied');
  });
});

describe('commands and queries', () => {
  const { outcome } = policy();
  const HARMLESS = ['ls -l', 'echo "a; b"', "echo 'it | is'", "cat > a <<E\ndon't\nE\ntrue", 'echo $(date)', '(cd a)'];

  test('a destructive command is found among any harmless ones, and its mention is not', () => {
    const chain = fc.array(fc.tuple(fc.constantFrom(...HARMLESS), fc.constantFrom('; ', ' && ', '\n', '||')));
    const runs = fc.constantFrom(
      'rm -rf /',
      'sudo -u root rm -fr /',
      'A=1 /bin/rm -r "/"',
      'timeout 5 rm -rf ~',
      "bash -c 'rm -rf /'",
    );
    const found = fc.property(chain, runs, (before, wipe) => {
      expect(outcome('run', { command: before.flat().join('') + wipe })).toBe('guard_denied');
      expect(outcome('run', { command: `${before.flat().join('')}echo 'rm -rf /'` })).toBe('allow');
    });
    fuzz(300, found);
  });

  test('a dropped table is found behind any literals and comments, and not within them', () => {
    const noise = joined(
      [" 'a'", " 'it''s'", " '--'", " '/*'", " /* it's */", " -- it's\n", ' "it\'s"', " `it's`", ', 1'],
      5,
    );
    const found = fc.property(noise, (between) => {
      expect(outcome('run', { sql: `SELECT 1${between}; DROP TABLE t; SELECT ''` })).toBe('guard_denied');
      expect(outcome('run', { sql: `SELECT 1${between}, '; DROP TABLE t;'` })).toBe('allow');
    });
    fuzz(300, found);
  });
});

// Anything slower than linear would take minutes on these, and so run out of time.
test('any text, however often repeated, gets a verdict', async () => {
  const client = policy({
    constraints: { network: { domains: ['in.example'] }, filesystem: { roots: ['/data'] } },
    rules: [{ match: { contains: 'code=' }, action: 'redact' }],
  });
  const PIECES = String.raw`" ' \ \" ( ) $( ${'`'} ; | << E cat sh -c / .. ~ a 1 - = : , { [ @ % %2e \u0041 é ${'\u200b'} /* -- or select union http:// file: password code= QUFB`;
  const judged = fc.asyncProperty(joined([...PIECES.split(' '), ' ', ' ', '\n'], 4), async (unit) => {
    const long = unit.repeat(100_000 / (unit.length || 1));
    for (const key of ['command', 'sql', 'path', 'url'])
      expect(client.outcome('run', { [key]: long })).toBeTypeOf('string');
    expect((await client.result('run', text(long))).refusal).toBeUndefined();
  });
  await fuzz(12, judged);
});
