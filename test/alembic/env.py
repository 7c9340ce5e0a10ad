"""The application of test/tap/alembic.pl.  The PG* variables name its database.

"-x wide=1" gives the model wider columns, and "-x unfiltered=1" leaves out the hooks.
"""
import sqlalchemy as sa
from alembic import context

arguments = context.get_x_argument(as_dictionary=True)
wide = "wide" in arguments

metadata = sa.MetaData()
sa.Table(
    "clicks",
    metadata,
    sa.Column("page", sa.String(200 if wide else 20)),
    sa.Column("country", sa.Text),
    sa.Column("ms", sa.BigInteger if wide else sa.Integer),
)
sa.Table(
    "sent",
    metadata,
    sa.Column("round", sa.Integer),
    sa.Column("page", sa.Text),
    sa.Column("country", sa.Text),
    sa.Column("ms", sa.BigInteger),
)


def include_name(name, type_, parent_names):
    return not (type_ == "schema" and name in ("dsqos", "dsqos_store"))


def include_object(obj, name, type_, reflected, compare_to):
    if not reflected or compare_to is not None or type_ not in ("table", "index"):
        return True
    streams = context.get_bind().execute(sa.text("""
        SELECT t.relname, i.relname FROM pg_index x
        JOIN pg_class t ON t.oid = x.indrelid JOIN pg_class i ON i.oid = x.indexrelid
        JOIN pg_am a ON a.oid = i.relam WHERE a.amname = 'dsqos'"""))
    return all(name not in (table, index) for table, index in streams)


hooks = {"include_name": include_name, "include_object": include_object}

with sa.create_engine("postgresql+psycopg2://").connect() as connection:
    context.configure(
        connection=connection,
        target_metadata=metadata,
        compare_type=True,
        include_schemas=True,
        **({} if "unfiltered" in arguments else hooks),
    )
    with context.begin_transaction():
        context.run_migrations()
