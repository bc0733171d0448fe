export const Chips = ({ names }: { names: string[] }) => (
  <span className="chips">
    {names.map((name) => (
      <span key={name} className="chip">
        {name}
      </span>
    ))}
  </span>
);
