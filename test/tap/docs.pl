# The SQL of each page of the manual runs, in order, in a new database, and raises only the
# warnings that it shows, each in a comment "-- WARNING:  message".
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node has_extension);
use Manual qw(sql_blocks);

my $node = start_node('main', extension => 0);

# Roles and settings outlive a database, and no page may lean on another's.
sub forget_page
{
	$node->safe_psql('postgres', <<~'SQL');
		DROP DATABASE manual WITH (FORCE);
		SELECT format('DROP ROLE %I', rolname) FROM pg_roles
		WHERE rolname !~ '^pg_' AND rolname <> current_user \gexec
		ALTER SYSTEM RESET ALL;
		SELECT pg_reload_conf();
		SQL
	return;
}

sub run_page
{
	my ($page, $sql) = @_;
	my @extensions = $sql =~ /^\s*CREATE EXTENSION (?:IF NOT EXISTS )?(\w+)/gmi;
	my @absent = grep { /^(?:hll|tdigest)$/ && !has_extension($node, $_) } @extensions;

  SKIP:
	{
		skip "$page needs @absent", 2 if @absent;

		$node->safe_psql('postgres', 'CREATE DATABASE manual');
		$node->safe_psql('manual', 'CREATE EXTENSION dsqos') if !grep { $_ eq 'dsqos' } @extensions;
		my ($status, undef, $errors) = $node->psql('manual', $sql);
		is($status, 0, "the SQL of $page runs") or diag($errors =~ s/psql:<stdin>/$page/gr);
		is_deeply([ $errors =~ /\bWARNING:\s+(.*)/g ], [ $sql =~ /--\s*WARNING:\s+(.*)/g ],
			"$page raises the warnings that it shows")
		  or diag(map { s/psql:<stdin>/$page/r } $errors =~ /^(.*WARNING:.*\n?)/gm);
		forget_page();
	}
	return;
}

ok(scalar sql_blocks('README.md'), 'the README has an example');
for my $page ('README.md', glob 'docs/*.md docs/*/*.md')
{
	my $sql = join '', sql_blocks($page);

	run_page($page, $sql) if $sql;
}

# The rest of the demo's SQL needs its cluster, and creates no query.
run_page($_, slurp_file($_)) for grep { slurp_file($_) =~ /create_(?:view|action)/ } glob 'demo/sql/*.sql';

done_testing();
