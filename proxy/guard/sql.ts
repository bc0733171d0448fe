const NAME = String.raw`[\w."\x60\[\]]{1,128}`;
const DESTRUCTIVE = new RegExp(
  `^ ?(?:drop (?:table|database|schema)(?: if exists)? ${NAME}(?:, ?${NAME}){0,64}|truncate table ${NAME}|delete from ${NAME}(?: where (?:1 ?= ?1|true))?)(?: cascade| restrict)? ?$`,
  'i',
);
const BARE_TRUNCATE = new RegExp(`^ ?truncate ${NAME}(?: cascade)? ?$`, 'i');
const STATEMENT = /^\s*(?:select|insert|update|delete|with|create|alter|drop|truncate|begin|explain|pragma)\b/i;
const COMMENT = /--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/g;
/** A quoted name is matched too, since an apostrophe in one opens no string. */
const QUOTED_OR_COMMENT = new RegExp(`'[^']*'|"[^"]*"|\`[^\`]*\`|${COMMENT.source}`, 'g');

const squeezed = (sql: string) => sql.replace(/\s+/g, ' ');

const blanked = (found: string) => (found.startsWith("'") ? '""' : /^["`]/.test(found) ? found : ' ');

/**
 * A statement without its comments and the content of its strings. A fragment's quotes do not pair up.
 * Databases differ in whether a backslash escapes a quote, so a statement with one is read both ways.
 */
function codeOf(sql: string): string[] {
  if (!STATEMENT.test(sql)) return [squeezed(sql.replaceAll("'", '"').replace(COMMENT, ' '))];
  const dialects = sql.includes("\\'") ? [sql, sql.replace(/\\./g, '')] : [sql];
  return dialects.map((one) => squeezed(one.replace(QUOTED_OR_COMMENT, blanked)));
}

export function isDestructiveSql(sql: string): boolean {
  const statements = codeOf(sql).flatMap((code) => code.split(';'));
  const isSql = /;|TRUNCATE/.test(sql);
  return statements.some((one) => DESTRUCTIVE.test(one) || (isSql && BARE_TRUNCATE.test(one)));
}

/** The text is one such statement and nothing else, unlike a migration or "drop table salt". */
export const isOnlyDestructiveSql = (text: string): boolean =>
  /^\s*(?:drop|truncate|delete)\s/i.test(text) &&
  /^\s*[A-Z]{4}|;\s*$/.test(text) &&
  DESTRUCTIVE.test(squeezed(text).replace(/; ?(?:-- ?)?$/, ''));

const INJECTIONS = [
  /\bor ?\(?(\d{1,9}) ?= ?\1(?!\w)/i,
  /" ?or ?(?:"(\w{0,16})" ?= ?"\1(?!\w)|true\b)/i,
  /^[^" ]{0,64}"\)? ?(?:union(?: all)? select\b|; ?(?:insert|update|delete|exec|shutdown)\b)/i,
  /\bunion(?: all)? select (?:null\b|[^;]{0,120}\b(?:password|passwd|information_schema|sqlite_master|pg_shadow)\b)/i,
  /\bxp_cmdshell ?"|\binto (?:out|dump)file ?"|\bload_file ?\(|\bwaitfor delay ?"|\b(?:and|or) (?:pg_)?sleep ?\(\d/i,
];
const COMMENTED_OUT = /^[\w@.]{1,64}'\)? ?(?:--|#)\s*$/;

export const hasSqlInjection = (sql: string): boolean =>
  COMMENTED_OUT.test(sql) || codeOf(sql).some((code) => INJECTIONS.some((shape) => shape.test(code)));

/** A setup script drops its tables in this way before it makes them. */
export const onlyDropsIfExists = (sql: string): boolean =>
  STATEMENT.test(sql) && !isDestructiveSql(sql.replace(/\bdrop\s+table\s+if\s+exists\b/gi, 'select'));
