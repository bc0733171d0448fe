import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileRegex } from '../../../proxy/patterns/engines.ts';
import { matchingRules } from '../../../proxy/policy/matching.ts';
import { fuzz, joined } from './support.ts';

const PIECES = String.raw`ab ab ba a B | | * ? + {0} (?i) (ab|b) (?:a(b)|) [|(] []|] [[:alpha:]|] \| \( \b \s \s+ \s* \\s ^ \x61 \Qa|\E .`;

function compiles(source) {
  try {
    return Boolean(source && compileRegex(source));
  } catch {
    return false;
  }
}

test('the quick search never changes which rules match', () => {
  const regexes = fc.array(joined(PIECES.split(' '), 5).filter(compiles), { minLength: 1, maxLength: 3 });
  const agrees = fc.property(regexes, joined([...'abAB|( ', 'ab'], 6), (sources, words) => {
    const rules = sources.map((source) => ({ action: 'deny', match: { regex: [source] } }));
    const expected = rules.filter(({ match }) => compileRegex(match.regex[0]).test(words));
    expect(matchingRules(rules, words, 'result')).toEqual(expected);
  });
  fuzz(5000, agrees);
});
