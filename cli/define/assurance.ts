import { type Command, Option } from 'commander';
import { file, load, numberWithin } from './support.ts';

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

const publishing = (command: Command) =>
  command
    .option('--json', 'print JSON')
    .option('--html <file>', 'write a self-contained page', file)
    .addOption(new Option('--page <file>').hideHelp())
    .option('--sign <log>', "chain the page's SHA-256 into this log", file)
    .option('--cert <file>', 'write the certificate here, for `audit verify --cert`', file);

const choosingServers = (command: Command) =>
  command
    .option('--command <program>', 'a stdio server, instead of a config')
    .option('--arg <argument>', 'an argument of that program; repeat it for each', repeated)
    .option('--url <url>', 'a Streamable HTTP server, instead of a config')
    .option('--header <header>', 'such as "Authorization: Bearer …"; repeat it for each', repeated)
    .option('--timeout <seconds>', 'how long that server may take to answer', numberWithin(0.1, 3600));

export const asScan = (command: Command): Command =>
  publishing(choosingServers(command))
    .description("inspect servers' definitions without calling anything; --config also takes a client's config")
    .option('--sarif <file>', 'write the findings as SARIF', file)
    .action(load(async () => (await import('../commands/scan.ts')).scan));

export function defineAssurance(program: Command): void {
  asScan(program.command('scan'));

  choosingServers(program.command('capabilities'))
    .description("list each tool's classes, or check that none has gained a dangerous one")
    .option('--snapshot <file>', 'save the classes', file)
    .option('--check <file>', 'compare with a snapshot', file)
    .option('--json', 'print JSON')
    .action(load(async () => (await import('../commands/capabilities.ts')).capabilities));

  publishing(program.command('prove'))
    .description('test the config with attacks and their harmless twins; none reaches a real tool or arm')
    .option('--live', "use a real client and proxy process, and the real servers' definitions")
    .action(load(async () => (await import('../commands/prove.ts')).prove));

  publishing(program.command('report'))
    .description("show the controls in force, each tool's decision, and a summary of the log")
    .option('--log <file>', "the log (default: the config's)", file)
    .option('--approval-timeout <seconds>', 'as the host was started with', Number)
    .option('--seed <file>', "check the log's seals against this seed", file)
    .option('--anchor <file>', 'check the log against these sealed heads', file)
    .action(load(async () => (await import('../commands/report.ts')).report));
}
