import { Argument, type Command, Option } from 'commander';
import { CLIENT_IDS } from '../../proxy/contract/connect.ts';
import { file, load, numberWithin } from './support.ts';

export function defineOperating(program: Command): void {
  program
    .command('console')
    .description('open the operator console')
    .option('--browser', 'use a browser, not the desktop app')
    .option('--no-open', 'only print the address')
    .action(load(async () => (await import('../commands/console.ts')).openConsole));

  program
    .command('run')
    .description('serve MCP over stdio: the line for a client’s config')
    .option('--audit <file>', 'where to write the log', file)
    .option('--seal-state <file>', 'where the sealing key lies', file)
    .option('--anchor <file>', 'copy each sealed head here', file)
    .option('--approval-timeout <seconds>', 'how long a request waits for an operator', numberWithin(0.1, 86_400))
    .option('--accept <digest>', 'put the config with this digest in force, with no operator; `check` prints it')
    .option('--http', 'serve Streamable HTTP at /mcp instead')
    .addOption(new Option('--host <host>', 'where to listen (default: 127.0.0.1)').implies({ http: true }))
    .addOption(
      new Option('--port <port>', 'the port (default: 8765)')
        .argParser(numberWithin(0, 65_535))
        .implies({ http: true }),
    )
    .addOption(new Option('--tls-cert <file>', 'serve HTTPS with this PEM certificate').implies({ http: true }))
    .addOption(new Option('--tls-key <file>', 'its private key').implies({ http: true }))
    .action(load(async () => (await import('../commands/run.ts')).run));

  program
    .command('connect')
    .description('print or write the entry that connects an AI client')
    .addArgument(new Argument('<client>').choices(CLIENT_IDS))
    .option('--write', 'put it in the client’s own config, keeping a backup')
    .addOption(new Option('--import', 'also move the client’s servers behind Interlock').implies({ write: true }))
    .addOption(
      new Option('--file <file>', 'write this file instead, such as a project’s')
        .argParser(file)
        .implies({ write: true }),
    )
    .addOption(new Option('--dry-run', 'only say what --import would change').implies({ import: true, write: true }))
    .addOption(
      new Option('--rename <old=new>', 'import a server under another name; may be repeated')
        .argParser((pair, pairs: string[] = []) => [...pairs, pair])
        .implies({ import: true, write: true }),
    )
    .option('--yes', 'import without asking')
    .addOption(
      new Option('--undo', 'take Interlock out, and give the client its servers back').conflicts([
        'import',
        'dryRun',
        'rename',
      ]),
    )
    .option('--json')
    .action(load(async () => (await import('../commands/connect.ts')).connect));

  program
    .command('login')
    .description('log in to a remote server with OAuth')
    .argument('<server>', 'its name in the config')
    .option('--no-open', 'only print the address')
    .option('--logout', 'forget its tokens instead')
    .action(load(async () => (await import('../commands/login.ts')).login));

  program
    .command('approvals')
    .description('approve and deny in this terminal')
    .action(load(async () => (await import('../commands/approvals.ts')).approvals));

  program
    .command('config')
    .description('work with the config in force')
    .command('accept')
    .description('review an edit, and put it in force')
    .action(load(async () => (await import('../commands/config-accept.ts')).acceptConfig));

  const operators = program.command('operators').description('name who may approve, each with a passphrase');
  const onOperators = (name: string, description: string) => operators.command(name).description(description);
  const operatorsCommand = (name: 'list' | 'add' | 'remove' | 'reset') =>
    load(async () => (await import('../commands/operators.ts'))[name]);
  onOperators('list', 'list them, with their keys’ fingerprints').option('--json').action(operatorsCommand('list'));
  onOperators('add <name>', 'add one, or change your own passphrase').action(operatorsCommand('add'));
  onOperators('remove <name>', 'remove one').action(operatorsCommand('remove'));
  onOperators('reset', 'remove all of them, when every passphrase is forgotten').action(operatorsCommand('reset'));

  program
    .command('stop')
    .description('stop every arm and robot of yours, running or not')
    .action(load(async () => (await import('../commands/stop.ts')).stop));

  program
    .command('reset')
    .description('release a stop; nothing moves')
    .action(load(async () => (await import('../commands/reset.ts')).reset));
}
