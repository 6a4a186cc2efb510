import { ArrowDown } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { IconButton } from "../ui/icon-button.tsx";

const NEAR_END_PIXELS = 40;

/** Stays at its end while its content grows, unless the person has scrolled up to read. */
export function FollowingScroller({ children }: { readonly children: ReactNode }): ReactNode {
  const viewport = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [follows, setFollows] = useState(true);

  useEffect(() => {
    const element = viewport.current;
    if (!follows || !element?.firstElementChild) return;
    const observer = new ResizeObserver(() => element.scrollTo({ top: element.scrollHeight }));
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, [follows]);

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: React.UIEvent): void {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PIXELS) setFollows(true);
    else if (scrollTop < lastTop.current) setFollows(false);
    lastTop.current = scrollTop;
  }

  return (
    <div className="following">
      <div ref={viewport} className="scroller" data-follows={follows} onScroll={onScroll}>
        <div className="column transcript" role="log" aria-label="Conversation">
          {children}
        </div>
      </div>
      {!follows && (
        <IconButton
          label="Go to the end"
          icon={ArrowDown}
          variant="default"
          radius="xl"
          className="to-end"
          onClick={() => setFollows(true)}
        />
      )}
    </div>
  );
}
