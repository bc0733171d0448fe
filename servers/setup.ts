/** What a host asks about hardware that needs no open cell. */
import { hash } from 'node:crypto';
import { resolve } from 'node:path';
import type { Source } from '../common/sources.ts';
import { type CellSettings, SCENES } from './contract/settings/cell.ts';
import { checksFor, type Setup, type Survey, type UsbCamera } from './contract/setup.ts';

export function describeSetup(settings: CellSettings): Setup {
  const { driver, robot = 'ur5e', urdf, scene, feetech, ur, ros, mcp } = settings;
  return {
    driver,
    robot: urdf ? 'urdf' : robot,
    urdf,
    fields: {
      'feetech.port': feetech.port,
      'feetech.calibration': feetech.calibration,
      'ur.host': ur?.host,
      'ur.gripper.kind': ur?.gripper?.kind,
      'ros.url': ros?.url,
      'ros.action': ros?.action,
      'ros.gripper.action': ros?.gripper?.action,
      'mcp.url': mcp?.url,
      'mcp.units': mcp?.units,
      'mcp.tools.move': mcp?.tools.move,
      'mcp.tools.pose': mcp?.tools.pose,
      'mcp.tools.stop': mcp?.tools.stop,
    },
    startsProgram: mcp?.cmd !== undefined,
    scene: scene === undefined ? 'default' : SCENES.includes(scene) ? 'built-in' : 'file',
    maxSpeed: settings.limits.max_speed,
    cameras: settings.camera.map(({ name, device, video, url, topic }) => ({
      name,
      source: device ?? video ?? url ?? topic,
    })),
  };
}

/** The checks, and a digest of the arm and the driver that their results hold for. It covers no secret. */
export function checklistOf(settings: CellSettings, configDir: string, sources: Source[]) {
  const { driver, robot = 'ur5e', urdf, base_link, tip_link } = settings;
  const model = urdf ? sources.find(({ path }) => path === resolve(configDir, urdf))?.sha256 : undefined;
  const link = driver === 'sim' ? undefined : { ...settings[driver], headers: undefined, env: undefined };
  const arm = hash('sha256', JSON.stringify([driver, link, model ?? urdf ?? robot, base_link, tip_link]));
  return { checks: checksFor(driver), arm: arm.slice(0, 16) };
}

/** For settings that nobody has accepted yet. */
export async function surveyDraft(settings: CellSettings, configDir: string): Promise<Survey> {
  if (settings.driver === 'mcp' && settings.mcp?.cmd)
    throw new Error("This arm's server is a program, and none is started before its config is accepted.");
  return (await import('./control/workers.ts')).surveyApart(settings, configDir);
}

export async function usbCameras(): Promise<UsbCamera[]> {
  const { listDevices } = await import('./drivers/cameras/webcam-devices.ts');
  const cameras = (await listDevices()).filter(({ secondary }) => !secondary);
  const hasTwin = (name: string) => cameras.filter((other) => other.name === name).length > 1;
  return cameras.map(({ name, number, id }) =>
    hasTwin(name) ? { name: `${name} (${number})`, device: id } : { name, device: name },
  );
}
