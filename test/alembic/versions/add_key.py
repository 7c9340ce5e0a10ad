"""The view gains a key."""
from alembic import op

revision = "add_key"
down_revision = "add_aggregate"


def upgrade():
    op.execute("""SELECT dsqos.alter_query('pages',
        'SELECT page, count(*) AS n, sum(ms) AS total, max(ms) AS worst, country
         FROM clicks GROUP BY page, country')""")


def downgrade():
    op.execute("""SELECT dsqos.alter_query('pages',
        'SELECT page, count(*) AS n, sum(ms) AS total, max(ms) AS worst FROM clicks GROUP BY page')""")
