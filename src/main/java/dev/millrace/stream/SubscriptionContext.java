package dev.millrace.stream;

import dev.millrace.broker.Broker;
import dev.millrace.stream.catchup.CatchUpReader;
import dev.millrace.stream.live.LiveFeeds;
import dev.millrace.stream.view.ViewSources;

/** One loop's sources of records, which all its subscriptions use. */
record SubscriptionContext(
    Broker broker, LiveFeeds feeds, CatchUpReader catchUp, ViewSources views) {}
