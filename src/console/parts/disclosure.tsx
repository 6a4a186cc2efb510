import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  readonly className: string;
  readonly summary: ReactNode;
  /** Whether it is open until a person says otherwise. */
  readonly opens: boolean;
  readonly children: ReactNode;
}

/** Its content is not in the page while it is closed, which keeps a long thread light. */
export function Disclosure({ className, summary, opens, children }: Props): ReactNode {
  const [choice, setChoice] = useState<boolean>();
  const isOpen = choice ?? opens;
  return (
    <div className={`disclosure ${className}`}>
      <button type="button" aria-expanded={isOpen} onClick={() => setChoice(!isOpen)}>
        {summary}
        <ChevronRight size={14} className="chevron" />
      </button>
      {isOpen && <div className="disclosed">{children}</div>}
    </div>
  );
}
