import { Argument, type Command, Option } from 'commander';
import { load, numberWithin } from './support.ts';

export function defineCell(program: Command): void {
  program
    .command('server')
    .description('serve the arm or the camera alone, with no proxy, console or log')
    .addArgument(new Argument('<device>').choices(['arm', 'camera']))
    .option('--http', 'serve Streamable HTTP on this machine, not stdio')
    .option('--port <number>', 'the port for --http (default: any free one)', numberWithin(0, 65_535))
    .action(load(async () => (await import('../commands/server.ts')).serve));

  program
    .command('cameras')
    .description("list this machine's USB cameras, for cell.camera.device")
    .option('--json', 'print JSON')
    .action(load(async () => (await import('../commands/cameras.ts')).listCameras));

  program
    .command('calibrate')
    .description("find a real camera's pose from points that you touch with the tool; it moves nothing")
    .action(load(async () => (await import('../commands/calibrate.ts')).calibrateCamera));

  program
    .command('calibrate-arm')
    .description("make an SO-101's calibration file as you move it by hand")
    .action(load(async () => (await import('../commands/calibrate-arm.ts')).calibrateArm));

  program
    .command('fetch-urdf')
    .description("save a ROS arm's robot_description as a file for cell.urdf; it moves nothing")
    .argument('[file]', 'where to save it (default: robot.urdf beside the config)')
    .option('--name <name>', 'the topic or parameter', '/robot_description')
    .option('--force', 'replace a file that differs')
    .action(load(async () => (await import('../commands/fetch-urdf.ts')).fetchUrdf));

  program
    .command('agent')
    .description('have the built-in agent do a task, through the proxy')
    .argument('[task]', 'what to do, such as "put the red cup in the tray"')
    .option('--demo', 'run the scripted demo, which needs no model')
    .addOption(
      new Option('--provider <name>', 'the kind of API (default: openai with --base-url, else anthropic)').choices([
        'anthropic',
        'openai',
        'ollama',
      ]),
    )
    .option('--base-url <url>', 'the endpoint, such as http://localhost:11434/v1')
    .option('--model <name>', 'the model to ask')
    .option('--max-steps <count>', 'how many times the model may be asked (default: 40)', numberWithin(1, 1000))
    .action(load(async () => (await import('../commands/agent.ts')).runAgent));
}
