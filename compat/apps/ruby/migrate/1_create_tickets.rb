# frozen_string_literal: true

# Records how many advisory locks are held while it runs.
class CreateTickets < ActiveRecord::Migration[6.1]
  def change
    create_table :tickets, as: 'SELECT held AS locks FROM advisory_locks'
  end
end
