import { create } from 'zustand';

export const TABS = [
  'Audit',
  'Tools',
  'Grants',
  'Recovery',
  'Agent',
  'Connect',
  'Config',
  'Assurance',
  'Cameras',
] as const;
export type Tab = (typeof TABS)[number];

export const useTab = create<{ tab: Tab }>(() => ({ tab: 'Audit' }));

export const openTab = (tab: Tab): void => useTab.setState({ tab });
