# frozen_string_literal: true

require 'active_record'

ROUNDS = 12

class Author < ActiveRecord::Base
  has_many :books
end

class Book < ActiveRecord::Base
  belongs_to :author
end

class Note < ActiveRecord::Base
end

def expect(what, got, wanted)
  raise "#{what}: got #{got.inspect}, wanted #{wanted.inspect}" unless got == wanted
end

def db
  ActiveRecord::Base.connection
end

def write(body)
  Note.transaction do
    Note.create!(body: body)
    Note.transaction(requires_new: true) do
      Note.delete_all
      raise ActiveRecord::Rollback
    end
  end
end

def read(round)
  expect 'by key', Book.find(round + 1).title, "Book #{round + 1}"
  expect 'join', Book.joins(:author).where(authors: { country: 'TR' }).count, 40
  expect 'aggregate', Book.group(:author_id).having('sum(price) > ?', 800).sum(:price), { 9 => 855 }
  ids = (1..round + 1).to_a
  expect 'IN', Book.where(id: ids).order(:id).ids, ids
  page = Book.includes(:author).order(:id).offset(round).limit(2)
  expect 'page', page.map(&:id), [round + 1, round + 2]
  expect 'missing', Author.where.missing(:books).pluck(:name), ['Author 10']
  expect 'exists', Book.exists?(title: 'Book 9'), true
end

def work(worker)
  db.schema_search_path = "shop_#{worker}, public"
  db.execute "SET ROLE clerk_#{worker}; SET app.tenant = 'rails-#{worker}'"
  ROUNDS.times do |round|
    write "note #{round}"
    who = db.select_value("SELECT who FROM whoami WHERE body = 'note #{round}'")
    expect 'identity', who, "clerk_#{worker} shop_#{worker} rails-#{worker}"
    expect 'notes', Note.count, round + 1
    read round
  end
  # This sends DISCARD ALL, and then the adapter's own settings again.
  db.reset!
  expect 'state after reset', db.select_value('TABLE session_state'), 'compat public'
  expect 'own setting', db.select_value('SHOW intervalstyle'), 'iso_8601'
end

# It may hold its lock on one connection and migrate on another, which fills a pool of 2.
def migrate
  ActiveRecord::Base.establish_connection(adapter: 'postgresql', database: ENV.fetch('OWN_DATABASE'))
  legacy = ActiveRecord.version < Gem::Version.new('7.1') ? [ActiveRecord::SchemaMigration] : []
  ActiveRecord::MigrationContext.new('migrate', *legacy).migrate
  expect 'locks while migrating', db.select_value('SELECT locks FROM tickets'), 1
  expect 'locks left', db.select_value('TABLE advisory_locks'), 0
end

$stdout.sync = true
puts "version: #{ActiveRecord.version}"
ActiveRecord::Base.establish_connection(adapter: 'postgresql')
Array.new(4) { |worker| Thread.new { work worker } }.each(&:join)
migrate
puts 'done'
