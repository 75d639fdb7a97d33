create role debezium login replication password 'change-me';
create database shop;
\connect shop
create table orders (id integer primary key, item text not null, quantity integer not null,
                     price numeric(10, 2) not null default 1.25);
-- Updates and deletes then carry the whole row as it was.
alter table orders replica identity full;
grant select on orders to debezium;
create publication shop for table orders;
insert into orders values (1, 'flour', 2);
