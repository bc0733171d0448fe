/** The first-run guide, on the operator channel. What concerns hardware is the cell's, and so are its shapes. */
import { z } from 'zod';
import { editCommands } from './edits.ts';

const nothing = z.object({});

export const guideCommands = {
  describeSetup: nothing,
  /** Only reads the hardware: that of the draft, or else of the config in force. */
  checkHardware: z.object({ draft: editCommands.reviewDraft.optional() }),
  findCameras: nothing,
  calibrateArm: z.object({ step: z.string() }),
  armCalibration: nothing,
  checklist: nothing,
  /** `arm` is that of the checklist as it was shown. */
  recordCheck: z.object({ check: z.string(), arm: z.string(), passed: z.boolean() }),
};

export interface CheckResult {
  passed: boolean;
  /** Missing if the host saw it for itself. */
  by?: string;
  at: number;
  /** The digest of the arm and the driver that it was found with. */
  arm: string;
}

export interface ChecklistView {
  arm: string;
  checks: { check: string; result?: CheckResult }[];
}

export interface GuideResults {
  checklist: ChecklistView;
}
