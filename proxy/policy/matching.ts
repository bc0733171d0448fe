/** Matches users' text patterns. */

import type { Rule } from '../config/settings/policy.ts';
import { cutOut, marker } from '../guard/cut.ts';
import { eachMatch, type Span } from '../guard/patterns.ts';
import { sparingMedia } from '../guard/redact.ts';
import { MARGIN, readings, seeThrough } from '../guard/scan.ts';
import { mapStrings, type Visitor } from '../guard/strings.ts';
import { compileRegex } from '../patterns/engines.ts';

interface TextPattern {
  /** Native regex sources, one of which any match holds. Absent if that is not known. */
  clues?: string[];
  test(text: string): boolean;
  spans(text: string): Span[];
}

const anyOf = (clues: string[]) => new RegExp(clues.join('|'), 'iu');

function regexPattern(sources: string[]): TextPattern {
  const regexes = sources.map(compileRegex);
  const prefixes = sources.map(prefilterOf);
  const clues = prefixes.every((one) => one !== undefined) ? prefixes.flat() : undefined;
  const clue = clues && anyOf(clues);
  const matching = (text: string) => (clue?.test(text) === false ? [] : regexes.filter((regex) => regex.test(text)));
  return {
    clues,
    test: (text) => matching(text).length > 0,
    spans(text) {
      const spans: Span[] = [];
      for (const regex of matching(text)) {
        for (const matcher = regex.matcher(text); matcher.find(); ) {
          if (matcher.end() > matcher.start()) spans.push({ start: matcher.start(), end: matcher.end() });
        }
      }
      return spans;
    },
  };
}

/** Removing `password=` and leaving what follows would hide nothing. */
const VALUE = String.raw`(?:[ \t]{0,8}(?:"[^"\n]{0,256}"(?![\w"])|'[^'\n]{0,256}'|\\"[^"\n]{0,256}\\"|[^\s"\\&]+))?`;

function literalPattern(needles: string[], flags: string): TextPattern {
  const clues = needles.map((needle) => needle.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  const sources = clues.map((clue) => clue + (/[=:] ?$/.test(clue) ? VALUE : ''));
  const regex = new RegExp(sources.join('|'), `g${flags}`);
  return {
    clues,
    test: (text) => text.search(regex) >= 0,
    spans(text) {
      const spans: Span[] = [];
      eachMatch(regex, text, (_found, span) => spans.push(span));
      return spans;
    },
  };
}

const patternsByRule = new WeakMap<Rule, TextPattern[]>();

function patternsOf(rule: Rule): TextPattern[] {
  let patterns = patternsByRule.get(rule);
  if (!patterns) {
    const { contains, regex, arg_regex } = rule.match;
    patterns = [
      ...(contains ? [literalPattern(contains, rule.action === 'allow' ? '' : 'i')] : []),
      ...[regex, arg_regex].flatMap((sources) => (sources ? regexPattern(sources) : [])),
    ];
    patternsByRule.set(rule, patterns);
  }
  return patterns;
}

const shortlists = new WeakMap<Rule[], (texts: string[]) => Rule[]>();

/** One search rules out most rules for most texts, however many rules there are. */
function shortlist(rules: Rule[], texts: string[]): Rule[] {
  let choose = shortlists.get(rules);
  if (!choose) {
    const cluesOf = (rule: Rule) => patternsOf(rule).find(({ clues }) => clues)?.clues;
    const clue = anyOf(rules.flatMap((rule) => cluesOf(rule) ?? []));
    const clueless = rules.filter((rule) => !cluesOf(rule));
    choose = (all) => (all.some((text) => clue.test(text)) ? rules : clueless);
    shortlists.set(rules, choose);
  }
  return choose(texts);
}

export const readsText = ({ match }: Rule): boolean => Boolean(match.contains ?? match.regex ?? match.arg_regex);

export const redacts = ({ action }: Rule): boolean => action === 'redact' || action === 'redact_and_flag';

/** What the protocol itself says in a result, which no rule is about. */
const sparingEnvelope = (edit: (text: string) => string): Visitor['text'] =>
  sparingMedia((text, key) =>
    key === 'type' && /^(?:text|image|audio|resource|resource_link)$/.test(text) ? text : edit(text),
  );

/** Of a longer text, only the surroundings of each disguise are matched a second time. */
const LONG_TEXT = 2048;

/** The rules whose text patterns all occur in the value. A rule that tightens also sees through disguises. */
export function matchingRules(rules: Rule[], value: unknown, direction: 'request' | 'result'): Rule[] {
  if (rules.every((rule) => patternsOf(rule).length === 0)) return rules;
  const plain: string[] = [];
  const keys = new Set<string>();
  const collect = (text: string) => {
    plain.push(text);
    return text;
  };
  mapStrings(value, {
    text: direction === 'request' ? collect : sparingEnvelope(collect),
    key(key) {
      if (direction === 'request') keys.add(key);
      return key;
    },
    number(number) {
      collect(`${number}`);
      return number;
    },
  });
  const thorough: string[] = [];
  for (const text of [...plain, ...keys])
    thorough.push(...readings(text, text.length > LONG_TEXT ? MARGIN : undefined));
  return shortlist(rules, thorough).filter((rule) =>
    patternsOf(rule).every(({ test }) => (rule.action === 'allow' ? plain : thorough).some(test)),
  );
}

/** The value without the text that these rules match. */
export function withoutMatches<Value>(value: Value, rules: Rule[]): Value {
  const patterns = rules.filter(redacts).flatMap(patternsOf);
  if (patterns.length === 0) return value;
  const find = (text: string) =>
    patterns.flatMap(({ spans }) => spans(text)).map((span) => ({ ...span, kind: 'rule' }));
  return mapStrings(value, {
    text: sparingEnvelope((text) => cutOut(text, seeThrough(text, find))),
    number: (number) => (find(`${number}`).length ? marker('rule') : number),
  });
}

export const flagsOf = (rules: Rule[]): string[] =>
  rules.filter(({ action }) => action === 'redact_and_flag').map(({ id }) => `rule:${id}`);

const ESCAPES: Record<string, string> = { '\\b': '^', '\\s': '\\s' };
const FLAGS = /\(\?[a-zU-]*\)/g;
const CLASS = /\[\^?\]?(?:\[:\^?\w+:\]|[^\]])*\]/g;
const INNERMOST_GROUP = /\([^()]*\)/g;
/** Words and the gaps between them, which no engine can be slow on. A quantifier may make the last letter optional. */
const PREFIX = /^\^*([\w=:/@-]{2,}(?:(?: |\\s[+*]?)[\w=:/@-]+){0,8})(?![*?{])/;

/** The plain words that each match of an RE2 regex begins with, where it has any. They are far quicker to look for. */
export function prefilterOf(source: string): string[] | undefined {
  if (source.includes('\\Q')) return undefined;
  let outline = source
    .replace(/\\./gs, (pair) => ESCAPES[pair] ?? '.')
    .replace(CLASS, '.')
    .replace(FLAGS, '');
  for (let before = ''; before !== outline; ) [before, outline] = [outline, outline.replace(INNERMOST_GROUP, '.')];
  const prefixes = outline.split('|').map((branch) => PREFIX.exec(branch)?.[1]);
  return prefixes.every((prefix) => prefix !== undefined) ? prefixes : undefined;
}
