import './diff.css';
import type { ReactNode } from 'react';

interface Props {
  label: string;
  heading: ReactNode;
  status: string;
  due?: boolean;
  answers: ReactNode;
  children: ReactNode;
}

/** A change to decide on. Its answers come last, so that nobody reaches them without passing all of it. */
export function Review({ label, heading, status, due = true, answers, children }: Props) {
  return (
    <article className={due ? 'review due' : 'review'} aria-label={label}>
      <header>
        {heading}
        <p className={due ? 'waiting' : 'muted'}>{status}</p>
      </header>
      {children}
      <footer className="row">{answers}</footer>
    </article>
  );
}
