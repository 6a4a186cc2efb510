import { Component, memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import rehypeHighlight from "rehype-highlight";
import remarkGfm from "remark-gfm";
import { OutsideLink } from "../ui/link.tsx";
import { isCheapToParse, splitBlocks } from "./markdown-blocks.ts";

const COMPONENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Loading it would tell whoever wrote the address that the page is open, and whatever the address holds.
  img: ({ src, alt }) => <OutsideLink href={String(src ?? "")}>[image{alt && `: ${alt}`}]</OutsideLink>,
};
/** Made once, because making it registers every grammar. */
const highlight = rehypeHighlight();
const REHYPE_PLUGINS = [() => highlight];
const REMARK_PLUGINS = [remarkGfm];

/** An agent's Markdown. HTML in it is shown as text. While it streams, only its last block is parsed again. */
export function Markdown({ text }: { readonly text: string }): ReactNode {
  return (
    <div className="markdown">
      {splitBlocks(text).map((block) => (
        <Block key={block.start} text={block.text} />
      ))}
    </div>
  );
}

const Block = memo(function Block({ text }: { readonly text: string }): ReactNode {
  const plain = <p className="verbatim">{text}</p>;
  if (!isCheapToParse(text)) return plain;
  return (
    <Fallback instead={plain}>
      <ReactMarkdown components={COMPONENTS} remarkPlugins={REMARK_PLUGINS} rehypePlugins={REHYPE_PLUGINS}>
        {text}
      </ReactMarkdown>
    </Fallback>
  );
});

/** Nesting that overflows the parser's stack must cost one block, and not the page. */
class Fallback extends Component<{ readonly instead: ReactNode; readonly children: ReactNode }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    return this.state.hasFailed ? this.props.instead : this.props.children;
  }
}
