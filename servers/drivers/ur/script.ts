import type { Trajectory } from '../../contract/console.ts';
import { TOLERANCE } from '../../contract/joints.ts';

/** An e-Series controller's cycle, in seconds. Each `servoj` lasts exactly one, so the controller rounds no time. */
const CYCLE = 0.002;
const WATCHDOG_HERTZ = 10;
/** In rad/s². */
const BRAKING = 4;
/** The last point is held this long, for the servo to catch up. */
const HOLD_SECONDS = 0.1;

const list = (values: number[]) => `[${values.map((value) => value.toFixed(6)).join(', ')}]`;
const eachJoint = (text: (joint: number) => string) => [0, 1, 2, 3, 4, 5].map(text);

/**
 * The URScript that runs one trajectory. It runs only while the input register is being sent and holds `ticket`, so a
 * program that arrives after its stop, or that wakes from a pause, moves nothing. The output register says minus
 * `ticket` once it has begun, and `ticket` once it is done.
 */
export function programFor({ points, step }: Trajectory, register: number, ticket: number): string {
  const hold = Array(Math.ceil(HOLD_SECONDS / step)).fill(points.at(-1));
  return `def interlock_move():
  rtde_set_watchdog("input_int_register_${register}", ${WATCHDOG_HERTZ}, "stop")
  write_output_integer_register(${register}, ${-ticket})
  global from_q = ${list(points[0] as number[])}
  local now_q = get_actual_joint_positions()
  if ${eachJoint((j) => `norm(now_q[${j}] - from_q[${j}]) > ${TOLERANCE.revolute.toFixed(6)}`).join(' or ')}:
    halt
  end
  global part = 0.0
  def glide(to_q):
    while part < 1.0:
      if read_input_integer_register(${register}) != ${ticket}:
        stopj(${BRAKING})
        halt
      end
      local q = [${eachJoint((j) => `from_q[${j}] + (to_q[${j}] - from_q[${j}]) * part`).join(', ')}]
      servoj(q, t=${CYCLE}, lookahead_time=0.03, gain=2000)
      part = part + ${(CYCLE / step).toFixed(9)}
    end
    part = part - 1.0
    from_q = to_q
  end
${[...points.slice(1), ...hold].map((point) => `  glide(${list(point)})`).join('\n')}
  stopj(${BRAKING})
  write_output_integer_register(${register}, ${ticket})
end
`;
}
