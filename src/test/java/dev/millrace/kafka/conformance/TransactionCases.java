package dev.millrace.kafka.conformance;

import java.util.List;

/** Transactions under both of KIP-890's protocols. {@link TransactionScript} explains the steps. */
final class TransactionCases extends Cases {
  TransactionCases() {
    List.of(
            // Starting
            "state add@3 commit@4 commit write@11 write group offset",
            "init init init@0 state",
            "init:0 init:-1 init:900001 init:900000",
            "unnamed init add@3 commit state",
            "init keep reinit old-reinit reinit old-reinit old-reinit@3",
            "init keep init old-reinit",
            "init stranger reinit add@3 write@11 write commit group offset",
            "init ahead reinit add@3 write@11 write commit",
            // One epoch for many transactions
            "init add@3 state write@11 commit@4 state add@0 write@3 abort@0 state stable",
            "init write@11 write@10 write@3 stable",
            "init add@3 write@11 commit@4 write@11 write@10 stable",
            "init add@3 commit@4 commit@4 abort@4",
            "init add@3 abort@4 abort@4 commit@4",
            "init commit@4 abort@4",
            "init add@3 write@11 reinit state stable",
            "init add@3 write@11 keep init old-write@11 old-add@3 old-add@1 old-commit@4 old-commit@1 old-group old-group@1 stable",
            "init add-unknown@3 state",
            "init add-nothing@3 state commit@4",
            "init verify@4 add@4 verify@5 state",
            "init add@3 write@11 commit@4 write commit@4 write commit@4 stable",
            // An epoch for each
            "init write state commit state write@12 abort state stable",
            "init write keep commit old-commit old-abort old-commit@4 old-write",
            "init write keep commit write old-commit old-abort old-write state stable",
            "init write keep abort old-abort old-commit",
            "init commit keep abort old-abort state",
            "init write commit commit abort state",
            "init write keep commit old-reinit",
            "init write keep init old-write old-commit old-abort old-offset stable",
            "init skip write state",
            "init write untransacted",
            // Timeouts
            "init:50 add timeout write commit abort reinit write commit stable",
            "init:50 add@3 timeout write@11 commit@4 abort@4 reinit",
            // Offsets
            "init offset@4 offset@3 offset@0",
            "init group@0 offset@0 fetch peek commit@4 fetch group offset@4 abort@4 fetch",
            "init offset@5 fetch commit fetch offset fetch peek abort fetch",
            "init offset plain commit fetch",
            "init offset keep commit old-offset fetch",
            "init offset init fetch",
            "init member@5 member plain member@5 member",
            "init offset-unknown@5 offset-unknown",
            // Operators
            "init write producers marker stable producers",
            "init init write marker:0 stable",
            "init write list:Ongoing list:Empty list:Nonsense list-older list-bad")
        .forEach(steps -> add(steps, client -> new TransactionScript(client).play(steps)));
  }
}
