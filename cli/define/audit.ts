import { type Command, InvalidArgumentError, Option } from 'commander';
import { VIEWS } from '../../proxy/contract/records.ts';
import { DECISIONS, OUTCOMES } from '../../proxy/contract/row-facts.ts';
import { file, load, numberWithin } from './support.ts';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function moment(text: string): number {
  const [, count, unit] = /^(\d+)([smhd])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError('Give a time such as 2027-01-31T14:00Z, or an age such as 15m.');
  return time;
}

const oneOf = (flags: string, description: string, choices: string) =>
  new Option(flags, description).choices(choices.split(' '));

const onLog = (audit: Command, name: string, description: string) =>
  audit.command(name).description(description).option('--log <file>', 'the log (default: the config’s)', file);

const filtered = (command: Command) =>
  command
    .option('--client <name>', 'only this client’s calls')
    .option('--server <name>', 'only this server')
    .option('--tool <glob>', 'only these tools, by bare or qualified name')
    .option('--call <id>', 'only this call')
    .option('--approver <name>', 'only what this operator decided or did')
    .addOption(oneOf('--view <view>', 'only this view of the console', VIEWS.join(' ')))
    .addOption(oneOf('--phase <phase>', 'only this phase', 'request approval response pin seal evidence system'))
    .addOption(oneOf('--decision <decision>', 'only this decision', `${DECISIONS.join(' ')} allow gate deny`))
    .addOption(oneOf('--outcome <outcome>', 'only this outcome', OUTCOMES.join(' ')))
    .option('--since <time>', 'from this time, or this long ago (15m, 2h, 7d)', moment)
    .option('--until <time>', 'up to this time', moment)
    .option('--search <text>', 'only rows that hold this text, or these words');

export function defineAudit(program: Command): void {
  const audit = program.command('audit').description('verify, seal, read and export the log');
  onLog(audit, 'verify', 'check the chain: intact, broken (exit 2) or unverifiable (exit 1)')
    .option('--seed <file>', 'check the seals too', file)
    .option('--anchor <file>', 'check against these anchored heads', file)
    .option('--cert <file>', 'check a report’s certificate', file)
    .option('--report <file>', 'the certified report, if it has moved', file)
    .option('--json')
    .action(load(async () => (await import('../commands/audit-verify.ts')).verify));
  audit
    .command('setup-keys')
    .description('make a sealing key, and a seed to keep off this machine')
    .requiredOption('--out <file>', 'where to write the seed', file)
    .option('--state <file>', 'where to keep the sealing key (default: with the config’s state)', file)
    .action(load(async () => (await import('../commands/audit-seal.ts')).setupKeys));
  onLog(audit, 'seal', 'seal the log now')
    .option('--state <file>', 'the sealing key, if no host runs', file)
    .option('--anchor <file>', 'copy the sealed head here', file)
    .option('--json')
    .action(load(async () => (await import('../commands/audit-seal.ts')).seal));
  onLog(audit, 'archive', 'move the log aside as it is, and begin a new chain that names it').action(
    load(async () => (await import('../commands/audit-archive.ts')).archive),
  );
  filtered(onLog(audit, 'show', 'print the newest calls and events that match, a line each'))
    .option('-n, --limit <count>', 'how many', numberWithin(1, 100_000), 50)
    .option('--json', 'their records, one a line')
    .option('--arguments', 'with --call: only that call’s whole arguments, as JSON')
    .action(load(async () => (await import('../commands/audit-read.ts')).show));
  filtered(onLog(audit, 'export', 'write all calls and events that match'))
    .addOption(oneOf('--format <format>', 'default: csv for a .csv file, else jsonl', 'jsonl csv'))
    .option('--out <file>', 'a new file (default: standard output)', file)
    .action(load(async () => (await import('../commands/audit-read.ts')).exportLog));

  const pins = program.command('pins').description('review the tool definitions that are trusted');
  pins
    .command('list')
    .description('list each tool and whether it is blocked')
    .option('--json')
    .action(load(async () => (await import('../commands/pins.ts')).list));
  pins
    .command('diff [tool]')
    .description('show what changed in a blocked tool, a server’s, or all (exit 2 if any)')
    .option('--json')
    .action(load(async () => (await import('../commands/pins.ts')).diff));
  pins
    .command('approve <tool>')
    .description('review and trust the waiting definition of server__tool, or each of a server’s')
    .action(load(async () => (await import('../commands/pins.ts')).approve));
}
