// `using` needs this symbol, which Safari lacks. It is the stand-in that bundlers use too.
(Symbol as { dispose?: symbol }).dispose ??= Symbol.for("Symbol.dispose");
