import { Button, Stack, TextInput } from "@mantine/core";
import type { StoredEvent } from "agent-drover/client";
import { memo, type ReactNode, useState } from "react";
import { Disclosure } from "../parts/disclosure.tsx";

const PAGE = 100;

/** The raw events, the newest first. */
export function Events({ events }: { readonly events: readonly StoredEvent[] }): ReactNode {
  const [filter, setFilter] = useState("");
  const [size, setSize] = useState(PAGE);
  const matching = filter ? events.filter(({ type }) => type.includes(filter.trim())) : events;
  return (
    <Stack gap={0}>
      <TextInput
        size="xs"
        mb="xs"
        aria-label="Filter by type"
        placeholder={`Filter ${events.length.toLocaleString("en")} events by type`}
        value={filter}
        onChange={(event) => setFilter(event.currentTarget.value)}
      />
      {matching
        .slice(-size)
        .reverse()
        .map((event) => (
          <EventRow key={event.id} event={event} />
        ))}
      {matching.length > size && (
        <Button variant="subtle" size="xs" onClick={() => setSize(size + PAGE)}>
          Earlier events
        </Button>
      )}
    </Stack>
  );
}

const EventRow = memo(function EventRow({ event }: { readonly event: StoredEvent }): ReactNode {
  return (
    <Disclosure
      className="event"
      opens={false}
      summary={
        <>
          <code className="muted">{event.id}</code>
          <code className="clip grow">{event.type}</code>
          <small className="muted">{new Date(event.at).toLocaleTimeString()}</small>
        </>
      }
    >
      <pre className="output">{JSON.stringify(event, null, 2)}</pre>
    </Disclosure>
  );
});
