import { dirname } from 'node:path';
import type { Config } from '../config/load.ts';
import type { guideCommands } from '../contract/guide.ts';
import { isConfidential } from '../guard/redact.ts';
import { checklistOf, recordCheck } from '../host/checklist.ts';
import { concealed } from '../host/config-edit.ts';
import type { Host } from '../host/host.ts';
import { scrubber } from '../policy/scrubber.ts';
import { editsOf } from './edit-commands.ts';
import type { CommandHandlers, OperatorConnection } from './operator-connection.ts';

const shown = <Value>(value: Value, { settings }: Config): Value => scrubber(settings, isConfidential)(value);

export function guideHandlers(host: Host, operator: OperatorConnection): CommandHandlers<keyof typeof guideCommands> {
  const provider = host.builtins.cell;
  return {
    describeSetup() {
      const { accepted } = host.configWatch;
      return shown(provider.describeSetup(accepted.settings.cell), accepted);
    },
    async checkHardware({ draft }) {
      const by = operator.authorise();
      const { accepted } = host.configWatch;
      if (draft) {
        const { config } = await editsOf(host, draft).catch((error) => {
          throw new Error(concealed(error.message, accepted));
        });
        const detail = JSON.stringify(shown(shown(draft.config, config), accepted));
        host.log.append({ phase: 'system', event: 'draft_checked', ...by, detail });
        return shown(shown(await provider.survey(config.settings.cell, dirname(config.path)), config), accepted);
      }
      const { arm, checks } = checklistOf(host);
      const found = shown(await host.requireCell().survey(), accepted);
      const finding = { check: 'survey', arm, passed: !found.problems.length };
      if (checks.length) await recordCheck(host, finding, by, found.problems.join(' ') || JSON.stringify(found.facts));
      return found;
    },
    findCameras() {
      // Listing them starts a program.
      operator.authorise();
      return provider.findCameras();
    },
    async calibrateArm({ step }) {
      const { approver } = operator.authorise({ movesRealArm: true });
      if (step !== 'cancel' && !(await host.log.synced()))
        throw new Error('The audit log cannot be written, so nothing was done.');
      await host.requireCell().calibrateArm(step, approver);
    },
    armCalibration: () => host.requireCell().armCalibration(),
    checklist: () => checklistOf(host),
    recordCheck: (finding) => recordCheck(host, finding, operator.authorise({ movesRealArm: true })),
  };
}
