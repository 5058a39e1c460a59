CREATE FUNCTION enter() RETURNS void LANGUAGE sql AS $$
  SELECT set_config('app.tenant', current_setting('request.jwt.claims')::json ->> 'tenant', true)
$$;
