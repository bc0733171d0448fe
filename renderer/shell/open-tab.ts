import { create } from 'zustand';

/** The console's tabs, by what a person is doing. */
export const ACTIVITIES = {
  Operate: ['Teach', 'Agent', 'Cameras', 'Grants'],
  Review: ['Audit', 'Tools', 'Assurance'],
  'Set up': ['Guide', 'Layout', 'Limits', 'Connect', 'Config'],
} as const;

export const TABS = Object.values(ACTIVITIES).flat();
export type Tab = (typeof TABS)[number];

/** The first nine have a shortcut. */
export const NUMBERED = 9;

export const useTab = create<{ tab: Tab }>(() => ({ tab: 'Audit' }));

export const openTab = (tab: Tab): void => useTab.setState({ tab });
