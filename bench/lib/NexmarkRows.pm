# Writes Nexmark's auctions and bids as CSV, with the columns of docs/nexmark.md.
#
# Of 50 events, one is a person, three are auctions and 46 are bids.  No measured query reads
# people, so they only take their turns and their ids.  No two events have the same time, so
# a query that breaks ties by time has one right answer.
package NexmarkRows;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use List::Util qw(max min);
use POSIX qw(ceil strftime);

our @EXPORT_OK = qw(write_rows);

my ($AUCTIONS_PER_TURN, $BIDS_PER_TURN, $EVENTS_PER_TURN) = (3, 46, 50);
my ($OPEN_AUCTIONS, $ACTIVE_PEOPLE) = (100, 1000);
my $HOT_FOR_IDS = 100;
my $IDS_AHEAD = 10;
my $FIRST_ID = 1000;
my @HOT_CHANNELS = qw(Apple Google Facebook Baidu);
my $OTHER_CHANNELS = 10_000;

my $START_S = 1_893_456_000;    # 2030-01-01 UTC
my $USUAL_GAP_US = 100;
my $LEAST_SPAN_US = 120e6;      # so that windows close and expire in a small run too
my $SLICE_US = 5e6;

sub timestamp
{
	my ($us) = @_;

	return strftime('%Y-%m-%d %H:%M:%S', gmtime($START_S + int($us / 1e6))) . sprintf '.%06d', $us % 1e6;
}

sub letters
{
	my ($length) = @_;

	return join '', map { chr(ord('a') + rand 26) } 1 .. $length;
}

# The hot id, which moves on as ids are given out, or else a recent one or one soon to come.
sub choose_id
{
	my ($latest, $recent, $hot_share, $hot_offset) = @_;
	my $oldest = max(0, $latest - $recent);

	return $FIRST_ID + $latest - $latest % $HOT_FOR_IDS + $hot_offset if rand() < $hot_share;
	return $FIRST_ID + $oldest + int rand($latest - $oldest + 1 + $IDS_AHEAD);
}

sub auction
{
	my ($id, $latest_person, $us, $gap_us) = @_;
	my $mean_life_us = $gap_us * $OPEN_AUCTIONS * $EVENTS_PER_TURN / $AUCTIONS_PER_TURN;

	return $FIRST_ID + $id, letters(3 + int rand 17), choose_id($latest_person, $ACTIVE_PEOPLE, 0.75, 0),
	  10 + int rand 5, timestamp($us), timestamp($us + 1 + int rand(2 * $mean_life_us));
}

sub bid
{
	my ($latest_auction, $latest_person, $us, $texts) = @_;
	my $channel = rand() < 0.5 ? int rand @HOT_CHANNELS : @HOT_CHANNELS + int rand $OTHER_CHANNELS;

	return choose_id($latest_auction, $OPEN_AUCTIONS, 0.5, 0), choose_id($latest_person, $ACTIVE_PEOPLE, 0.75, 1),
	  int(100 * 10**rand(6) + 0.5), $HOT_CHANNELS[$channel] // "channel-$channel", $texts->{urls}[$channel],
	  substr($texts->{filler}, rand(length($texts->{filler}) - 100), 54 + rand 28), timestamp($us);
}

sub create
{
	my ($path) = @_;

	open my $file, '>', $path or croak "cannot write $path: $!";
	return $file;
}

# Writes auction.csv and bid.csv.  Returns each one's {path} and {rows}, a time {after} every
# window's end, and {slices}: for each five seconds, the offset and length of its bytes in each file.
sub write_rows
{
	my ($directory, $bids) = @_;
	my $turns = ceil($bids / $BIDS_PER_TURN);
	my $gap_us = max($USUAL_GAP_US, int($LEAST_SPAN_US / ($turns * $EVENTS_PER_TURN)));
	my $turns_per_slice = ceil($SLICE_US / ($gap_us * $EVENTS_PER_TURN));
	my %path = map { $_ => "$directory/$_.csv" } qw(auction bid);
	my %file = map { $_ => create($path{$_}) } keys %path;
	my @slices;

	srand 1;
	my @urls = map { sprintf 'https://www.example.com/%s/%s/%s/item.htm?query=1&channel_id=%d', (map { letters(4) } 1 .. 3), $_ }
	  0 .. $#HOT_CHANNELS + $OTHER_CHANNELS;
	my $texts = { urls => \@urls, filler => letters(100_000) };

	for (my $first = 0; $first < $turns; $first += $turns_per_slice)
	{
		my %from = map { $_ => tell $file{$_} } keys %file;

		for my $turn ($first .. min($first + $turns_per_slice, $turns) - 1)
		{
			my $event = $turn * $EVENTS_PER_TURN;
			my @auctions = map { $turn * $AUCTIONS_PER_TURN + $_ } 0 .. $AUCTIONS_PER_TURN - 1;

			print { $file{auction} } join(',', auction($_, $turn, ++$event * $gap_us, $gap_us)), "\n" for @auctions;
			print { $file{bid} } join(',', bid($auctions[-1], $turn, ++$event * $gap_us, $texts)), "\n"
			  for 1 .. min($BIDS_PER_TURN, $bids - $turn * $BIDS_PER_TURN);
		}
		push @slices, { map { $_ => [ $from{$_}, tell($file{$_}) - $from{$_} ] } keys %file };
	}
	close $file{$_} or croak "cannot write $path{$_}: $!" for keys %file;
	return {
		path => \%path,
		rows => { auction => $turns * $AUCTIONS_PER_TURN, bid => $bids },
		after => timestamp($turns * $EVENTS_PER_TURN * $gap_us + 20e6),
		slices => \@slices,
	};
}

1;
