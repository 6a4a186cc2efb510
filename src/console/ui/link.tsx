import type { ReactNode } from "react";

/** A link that an agent or a vendor supplied. Only web and mail addresses can be followed. */
export function OutsideLink({ href, children }: { readonly href?: string; readonly children?: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children ?? href}
    </a>
  );
}
