import type { Robot } from '../contract/model.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import type { RealArm } from './controller.ts';

/** The real arm that `cell.driver` names. Only its own protocol is loaded. */
export async function realArmOf(settings: CellSettings, robot: Robot, configDir: string): Promise<RealArm> {
  const { driver, ur, ros, mcp } = settings;
  if (driver === 'ur' && ur) return (await import('./ur/ur.ts')).urArm(ur, robot);
  if (driver === 'ros' && ros) return (await import('./ros/ros.ts')).rosArm(ros, robot);
  if (driver === 'mcp' && mcp) return (await import('./mcp/mcp.ts')).mcpArm(mcp, robot, settings.limits, configDir);
  if (driver === 'feetech') return (await import('./feetech/feetech.ts')).feetechArm(settings, robot, configDir);
  throw new Error('The cell is simulated. Set cell.driver to feetech, ur, ros or mcp.');
}
