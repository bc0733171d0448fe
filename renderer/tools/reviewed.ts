import { create } from 'zustand';
import type { BlockedTool } from '../../proxy/contract/tools.ts';

/** The changes whose diffs have been in view. It outlasts a visit to another tab. */
export const useReviewed = create<Record<string, true>>(() => ({}));

/** Names both sides of the diff. */
export const changeKey = ({ server, tool, fingerprint, change }: BlockedTool) =>
  JSON.stringify([server, tool, change.pinnedFingerprint, fingerprint]);
