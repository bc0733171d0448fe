/** What a tool can do, from the words of its name, description and parameters. */
import { CAPABILITIES, type Capability, type ToolDefinition } from '../contract/calls.ts';
import { isObject } from '../contract/rpc.ts';
import { wordSet, wordsOf } from '../guard/strings.ts';

type Vocabulary = ReadonlySet<string>;

/** `anywhere` counts in a name or a description. The words in `name` are too common to count in prose. */
const signs = (anywhere: string, name: string, parameter = '') => ({
  name: wordSet(`${anywhere} ${name}`),
  description: wordSet(anywhere),
  parameter: wordSet(parameter),
});

const SIGNS = {
  READ: signs(
    'read retrieve',
    'get list search find show view describe query fetch inspect check status lookup detect count stat tree capture locate',
  ),
  WRITE: signs(
    'write overwrite modify insert append upload',
    'create update edit set put save add move rename copy patch commit push merge replace store mkdir post apply',
  ),
  DELETE: signs('delete erase destroy purge wipe', 'remove drop truncate rm rmdir unlink clear prune del uninstall'),
  EXECUTE: signs(
    'execute shell bash subprocess eval',
    'exec run spawn command cmd terminal evaluate script powershell',
    'command cmd script argv',
  ),
  NETWORK: signs(
    'http https download upload internet webhook',
    'fetch send post email mail url web browse navigate curl publish request tweet sms slack crawl scrape push',
    'url webhook endpoint host hostname recipient',
  ),
  CREDENTIAL: signs(
    'credential password secret keychain apikey',
    'token login auth oauth vault env',
    'password secret credential apikey passphrase',
  ),
  FINANCIAL: signs(
    'payment pay refund invoice payout purchase money fund',
    'transfer charge buy sell trade withdraw deposit billing wallet',
    'currency iban',
  ),
  ADMIN: signs(
    'admin sudo administrator privilege reboot',
    'grant revoke permission role chmod chown shutdown iam ban kill',
  ),
};

const LOOKS = wordSet(
  'get list read search find show view describe inspect check is detect capture locate plan compute simulate',
);
const PHYSICAL = wordSet(
  'robot arm joint gripper motor servo actuator trajectory pose effector wheel drone valve conveyor spindle gantry axis cartesian vel velocity',
);
const PHYSICAL_PARAMETER = wordSet('joint rpy torque gripper');
const MOTION = wordSet(
  'move rotate drive turn go goto set open close home execute run lift lower pick place spin start release send publish control command',
);
const ALWAYS_MOTION = wordSet('grasp grip jog movej movel servoj actuate takeoff');
const HALT = wordSet('stop estop halt abort brake freeze pause cancel');
const STOP = wordSet('stop estop halt abort');
const EMERGENCY = wordSet('e estop emergency');
const STOP_OBJECT = wordSet('e emergency all now motion move moving movement navigation base');
const ROS_COMMAND = wordSet('publish pub call send');
const ROS = /\b(?:ros2?|rosbridge|cmd vel|(?:msg|srv) type)\b/;
const UNDOES_HALT = wordSet('reset release clear resume disable override until then and');
/** Words that make a look or a stop into something else, as in `brake_off` and `abort_to_home`. */
const GOES_ON = wordSet('and then execute');
const CHANGES_HALT = wordSet('off toggle set unlock disengage to at home');
const GRIPPER = wordSet('gripper effector');
const FILES = wordSet('file directory dir folder path');

const has = (words: string[], known: Vocabulary) =>
  words.some((word) => known.has(word) || known.has(word.replace(/(?<=..)s$/, '')));

/** "Never deletes anything" is no sign of deleting. */
const affirmed = (description: string) =>
  description.replace(/\b(?:not|never|no|without|cannot|\w{2,5}n['’]t)\b[^.;,\n]*/gi, '');

function parameterWords(schema: unknown, depth = 0): string[] {
  if (!isObject(schema) || depth > 8) return [];
  const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return properties
    .flatMap(([name, inner]) => [...nameWords(name), ...parameterWords(inner, depth + 1)])
    .concat(parameterWords(schema.items, depth + 1));
}

const nameWords = (name: string) => wordsOf(name.replace(/api[_-]?key/i, 'apikey'));

function stopsMotion(name: string[]): boolean {
  const halt = name.findIndex((word) => HALT.has(word));
  return halt >= 0 && !has(name, UNDOES_HALT) && !has(name.slice(0, halt), wordSet('move go goto drive jog'));
}

const looks = (name: string[]) => has(name.slice(0, 2), LOOKS) && !name.includes('and') && !MOTION.has(name[0] ?? '');

/** Whether a robot's tool with this name may run during a stop. */
export function onlyLooksOrStops(tool: string): boolean {
  const name = wordsOf(tool);
  if (has(name, GOES_ON) || /\bget (?:up|down)$/.test(name.join(' '))) return false;
  if (looks(name) || name[0] === 'subscribe') return true;
  const cancelsHalt = /\b(?:cancel|abort) (?:.* )?(?:e?stop|halt|pause|brake|freeze)\b/.test(name.join(' '));
  return stopsMotion(name) && !has(name, CHANGES_HALT) && !cancelsHalt;
}

/** 2 for a tool that only stops the robot, 1 for an emergency stop, which may cut power, and 0 for any other. */
export function rankAsStop({ name, inputSchema }: ToolDefinition): number {
  const words = wordsOf(name);
  const isBare = words.every((word) => [STOP, STOP_OBJECT, PHYSICAL].some((known) => has([word], known)));
  if (!isBare || !has(words, STOP) || has(words, GRIPPER) || Object(inputSchema).required?.length) return 0;
  return has(words, EMERGENCY) ? 1 : 2;
}

function actuates(name: string[], description: string[], parameters: string[]): boolean {
  if (looks(name) || stopsMotion(name)) return false;
  if (has(name, ALWAYS_MOTION) || has(parameters, PHYSICAL_PARAMETER)) return true;
  const all = [...name, ...description, ...parameters];
  // In ROS any topic, service or action may be the one that drives.
  if (has(name, ROS_COMMAND) && ROS.test(all.join(' '))) return true;
  if (/^move(?: to)?$/.test(name.join(' ')) && !has(all, FILES)) return true;
  return has(all, PHYSICAL) && (has(name, MOTION) || has(description.slice(0, 4), MOTION));
}

const EDITS = wordSet('write edit move rename');

const BROWSER = /^(?:browser|playwright|puppeteer) (.+)/;
const VIEWS_PAGE =
  /^(?:(?:take )?(?:snapshot|screenshot)|console (?:messages|logs)|network requests?|find|wait(?: for)?|get visible (?:text|html)|tab list|resize|emulate media|close)$/;
const ACTS_ON_PAGE =
  /^(?:navigate(?: back| forward)?|go (?:back|forward)|click|hover|drag|type|fill(?: form)?|press key|select(?: option)?|handle dialog|tabs|tab (?:new|select|close))$/;

export const drivesBrowser = (name: string): boolean => BROWSER.test(wordsOf(name).join(' '));

/** For what a person does in a browser. Running a script and handing over a file are neither. */
export function browserStepOf(name: string): 'views' | 'acts' | undefined {
  const step = BROWSER.exec(wordsOf(name).join(' '))?.[1] ?? '';
  return VIEWS_PAGE.test(step) ? 'views' : ACTS_ON_PAGE.test(step) ? 'acts' : undefined;
}

/** Its server says that it reaches nothing outside, and none of its words says otherwise. */
export const staysLocal = ({ annotations }: ToolDefinition, classes: Capability[]): boolean =>
  Object(annotations).openWorldHint === false && !classes.includes('NETWORK') && !classes.includes('EXECUTE');

const READS = wordSet('get list read search find show view describe inspect fetch lookup count');
/** In a name that begins as a read does, as `find_or_create` and `get_then_reset`. */
const GOES_FURTHER = wordSet('and or then');

/** The kind of routine work that a tool does, if that is all it does. */
export function routineOf(
  definition: ToolDefinition,
  classes: Capability[],
): 'reads' | 'browses' | 'edits' | undefined {
  const only = (...allowed: Capability[]) => classes.every((one) => allowed.includes(one));
  if (browserStepOf(definition.name)) return only('READ', 'WRITE', 'NETWORK') ? 'browses' : undefined;
  const name = wordsOf(definition.name);
  // A class may come from any word of a description, which is too little to allow a tool by.
  const isNamedAsRead = READS.has(name[0] ?? '') && !has(name, GOES_FURTHER);
  const reads = isNamedAsRead || Object(definition.annotations).readOnlyHint === true;
  if (reads && only('READ', 'NETWORK', 'UNKNOWN')) return 'reads';
  return staysLocal(definition, classes) && only('READ', 'WRITE') && classes.includes('WRITE') ? 'edits' : undefined;
}

export function classify({ name, description, inputSchema, annotations }: ToolDefinition): Capability[] {
  const words = {
    name: nameWords(name),
    description: nameWords(affirmed(typeof description === 'string' ? description : '')),
    parameter: parameterWords(inputSchema),
  };
  const found = new Set<string>();
  for (const [capability, sign] of Object.entries(SIGNS)) {
    const places = ['name', 'description', 'parameter'] as const;
    if (places.some((place) => has(words[place], sign[place])) || has(words.description.slice(0, 1), sign.name)) {
      found.add(capability);
    }
  }
  if (actuates(words.name, words.description, words.parameter)) found.add('ACTUATE');
  const step = browserStepOf(name);
  if (step) found.add('NETWORK').add(step === 'views' ? 'READ' : 'WRITE');
  if (found.size === 0) found.add('UNKNOWN');
  // A server's word about itself can only add a class.
  const hints = isObject(annotations) ? annotations : {};
  if (hints.readOnlyHint === true) found.add('READ');
  if (hints.readOnlyHint === false) found.add('WRITE');
  // Servers say this of all that is not a pure addition: an edit, a move, a click.
  const edits = step !== undefined || has(words.name, EDITS);
  if (hints.destructiveHint === true) found.add(edits ? 'WRITE' : 'DELETE');
  if (hints.openWorldHint === true) found.add('NETWORK');
  return CAPABILITIES.filter((capability) => found.has(capability));
}

export const handlesFiles = (name: string): boolean => has(wordsOf(name), FILES);

export const displaces = (name: string): boolean =>
  has(wordsOf(name), wordSet('delete remove rm rmdir move mv rename trash'));
